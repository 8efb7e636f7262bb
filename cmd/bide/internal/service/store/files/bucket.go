package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"

	"github.com/bide/bide/cmd/bide/internal/service/store/files/s3"
)

type bucket struct {
	objects *s3.Bucket
	spool
}

func openBucket(ctx context.Context, u *url.URL, dataDir string) (Store, error) {
	s, err := openSpool(dataDir)
	if err != nil {
		return nil, err
	}
	b, err := s3.Open(ctx, u)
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
	return explain(b.objects.Put(ctx, key, file))
}

func (b bucket) Open(ctx context.Context, key string) (io.ReadSeekCloser, error) {
	r, err := b.objects.Get(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return r, explain(err)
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
	return explain(b.objects.Delete(ctx, key))
}

func (b bucket) Ping(ctx context.Context) error { return explain(b.objects.Ping(ctx)) }

func (bucket) Close() error { return nil }
