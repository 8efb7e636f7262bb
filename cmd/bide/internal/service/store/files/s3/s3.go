// Package s3 puts, gets and deletes the objects of one bucket.
//
// The AWS SDK finds the credentials and signs the requests. Its client of S3 is left out: for the four requests
// made here, it would add a hundred operations to the binary and to every first build.
package s3

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

const checksumHeader = "X-Amz-Checksum-Crc32"

// A Bucket is the part of a bucket under one prefix. It is safe for concurrent use.
type Bucket struct {
	settings    settings
	address     string
	region      string
	credentials aws.CredentialsProvider // nil if requests are anonymous
	client      aws.HTTPClient
	retryer     *retry.Standard
}

// Open returns the bucket at an s3:// URL, without calling it.
func Open(ctx context.Context, u *url.URL) (*Bucket, error) {
	s, err := parse(u)
	if err != nil {
		return nil, err
	}
	c, err := s.load(ctx)
	if err != nil {
		return nil, err
	}
	address, err := s.address(ctx, c)
	if err != nil {
		return nil, err
	}
	if c.RequestChecksumCalculation == aws.RequestChecksumCalculationWhenRequired {
		s.sendChecksum = cmp.Or(s.sendChecksum, whenRequired)
	}
	b := &Bucket{settings: s, address: address, client: c.HTTPClient}
	b.region = cmp.Or(c.Region, "us-east-1") // what servers with no regions expect
	if !s.anonymous {
		b.credentials = c.Credentials
	}
	if b.client == nil {
		b.client = awshttp.NewBuildableClient()
	}
	b.retryer = retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = cmp.Or(c.RetryMaxAttempts, o.MaxAttempts), ratelimit.None
		if s.retryTokens > 0 {
			o.RateLimiter = ratelimit.NewTokenRateLimit(uint(s.retryTokens))
		}
	})
	return b, nil
}

func (b *Bucket) urlOf(key string) string {
	return b.address + "/" + httpbinding.EscapePath(b.settings.prefix+key, false)
}

// Put stores a file in one request, which Amazon limits to 5 GB.
func (b *Bucket) Put(ctx context.Context, key string, file *os.File) error {
	digest, checksum := sha256.New(), crc32.NewIEEE()
	size, err := io.Copy(io.MultiWriter(digest, checksum), file)
	if err != nil {
		return err
	}
	header := http.Header{"Content-Type": {"application/octet-stream"}}
	if b.settings.sendChecksum != whenRequired {
		header.Set(checksumHeader, encodeChecksum(checksum))
	}
	if b.settings.encryption != "" {
		header.Set("X-Amz-Server-Side-Encryption", b.settings.encryption)
	}
	if b.settings.kmsKey != "" {
		header.Set("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id", b.settings.kmsKey)
	}
	return discard(b.do(ctx, request{
		method: http.MethodPut, url: b.urlOf(key), header: header, body: file, size: size, digest: digest.Sum(nil),
	}))
}

// Get opens an object. A missing one is [fs.ErrNotExist]; a missing bucket is not.
func (b *Bucket) Get(ctx context.Context, key string) (io.ReadSeekCloser, error) {
	header := http.Header{}
	if b.settings.verifyChecksum == whenSupported {
		header.Set("X-Amz-Checksum-Mode", "ENABLED")
	}
	get := request{method: http.MethodGet, url: b.urlOf(key), header: header}
	res, err := b.do(ctx, get)
	if err != nil {
		return nil, err
	}
	return newObject(res, b.settings.verifyChecksum == whenSupported, func(byteRange string) (*http.Response, error) {
		get.header = http.Header{"Range": {byteRange}}
		return b.do(ctx, get)
	})
}

// Delete succeeds if there is no such object.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	err := discard(b.do(ctx, request{method: http.MethodDelete, url: b.urlOf(key)}))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Ping lists one object. Unlike asking for the bucket, that works under a policy that allows only the prefix.
func (b *Bucket) Ping(ctx context.Context) error {
	query := "/?list-type=2&max-keys=1&prefix=" + httpbinding.EscapePath(b.settings.prefix, true)
	return discard(b.do(ctx, request{method: http.MethodGet, url: b.address + query}))
}

func encodeChecksum(h hash.Hash) string { return base64.StdEncoding.EncodeToString(h.Sum(nil)) }
