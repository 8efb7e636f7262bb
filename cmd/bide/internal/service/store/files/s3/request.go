package s3

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// maxNotice is the most that is read of a reply that is not an object.
const maxNotice = 64 << 10

type request struct {
	method, url string
	header      http.Header

	body   io.ReaderAt
	size   int64
	digest []byte // the body's SHA-256
}

// A refusal is S3's reply to a request that failed. The SDK's retryer judges it by its two getters.
type refusal struct {
	status        int
	Code, Message string
}

func (r *refusal) Error() string {
	return fmt.Sprintf("S3 answered %d %s: %.300q", r.status, cmp.Or(r.Code, http.StatusText(r.status)), r.Message)
}

func (r *refusal) Is(target error) bool { return target == fs.ErrNotExist && r.Code == "NoSuchKey" }
func (r *refusal) HTTPStatusCode() int  { return r.status }
func (r *refusal) ErrorCode() string    { return r.Code }

// do sends r, with the SDK's retries, and returns a reply only if it is a success.
func (b *Bucket) do(ctx context.Context, r request) (*http.Response, error) {
	settle, err := b.retryer.GetAttemptToken(ctx)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		res, err := b.send(ctx, r)
		_ = settle(err) // a success refills the budget of retries
		if err == nil || attempt >= b.retryer.MaxAttempts() || !b.retryer.IsErrorRetryable(err) {
			return res, err
		}
		var spent error
		if settle, spent = b.retryer.GetRetryToken(ctx, err); spent != nil {
			return nil, err
		}
		delay, _ := b.retryer.RetryDelay(attempt, err)
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func (b *Bucket) send(ctx context.Context, r request) (*http.Response, error) {
	ctx, dog := watch(ctx)
	req, err := b.sign(ctx, r)
	var res *http.Response
	if err == nil {
		if r.size > 0 {
			req.GetBody = func() (io.ReadCloser, error) { return dog.upload(io.NewSectionReader(r.body, 0, r.size)), nil }
			req.Body, _ = req.GetBody()
		}
		res, err = b.client.Do(req)
	}
	if err != nil {
		defer dog.stop()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	res.Body = dog.download(res.Body)
	if res.StatusCode/100 == 2 {
		return res, nil
	}
	defer res.Body.Close()
	refused := &refusal{status: res.StatusCode}
	_ = xml.NewDecoder(io.LimitReader(res.Body, maxNotice)).Decode(refused) // the status stands without it
	return nil, refused
}

func (b *Bucket) sign(ctx context.Context, r request) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, r.url, nil)
	if err != nil {
		return nil, err
	}
	req.ContentLength = r.size
	maps.Copy(req.Header, r.header)
	req.Header.Set("Accept-Encoding", "identity")
	if b.credentials == nil {
		return req, nil
	}
	credentials, err := b.credentials.Retrieve(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding credentials for S3: %w", err)
	}
	if r.body == nil {
		r.digest = sha256.New().Sum(nil)
	}
	digest := hex.EncodeToString(r.digest)
	req.Header.Set("X-Amz-Content-Sha256", digest)
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true }) // S3 escapes paths only once
	return req, signer.SignHTTP(ctx, credentials, req, digest, "s3", b.region, time.Now())
}

// discard reads a reply to its end, so that its connection is used again.
func discard(res *http.Response, err error) error {
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, io.LimitReader(res.Body, maxNotice))
	return errors.Join(err, res.Body.Close())
}
