package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"

	"gocloud.dev/blob"
	_ "gocloud.dev/blob/s3blob" // s3:// URLs
	"gocloud.dev/gcerrors"
)

type bucket struct {
	*blob.Bucket
	spool
}

func openBucket(ctx context.Context, u *url.URL, dataDir string) (Store, error) {
	s, err := openSpool(dataDir)
	if err != nil {
		return nil, err
	}
	// Otherwise the SDK prints a line for each reply without a checksum, as S3's imitators send them.
	if query := u.Query(); !query.Has("response_checksum_validation") {
		query.Set("response_checksum_validation", "when_required")
		u.RawQuery = query.Encode()
	}
	b, err := blob.OpenBucket(ctx, u.String())
	if err != nil {
		return nil, fmt.Errorf("the blob URL: %w", err)
	}
	return bucket{b, s}, nil
}

func (b bucket) Put(ctx context.Context, key, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return explain(b.Upload(ctx, key, file, &blob.WriterOptions{ContentType: "application/octet-stream"}))
}

func (b bucket) Open(ctx context.Context, key string) (io.ReadSeekCloser, error) {
	r, err := b.NewReader(ctx, key, nil)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	} else if err != nil {
		return nil, explain(err)
	}
	return r, nil
}

func (b bucket) Fetch(ctx context.Context, key string) (string, func(), error) {
	r, err := b.Open(ctx, key)
	if err != nil {
		return "", nil, err
	}
	defer r.Close()
	file, err := b.Spool()
	if err != nil {
		return "", nil, err
	}
	release := func() { os.Remove(file.Name()) }
	_, err = io.Copy(file, r)
	if err := errors.Join(err, file.Close()); err != nil {
		release()
		return "", nil, explain(err)
	}
	return file.Name(), release, nil
}

func (b bucket) Delete(ctx context.Context, key string) error {
	if err := b.Bucket.Delete(ctx, key); gcerrors.Code(err) != gcerrors.NotFound {
		return explain(err)
	}
	return nil
}

func (b bucket) Ping(ctx context.Context) error {
	ok, err := b.IsAccessible(ctx)
	if err == nil && !ok {
		err = errors.New("the bucket does not exist")
	}
	return explain(err)
}
