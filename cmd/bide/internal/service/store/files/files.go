// Package files keeps the uploaded files, in a folder or in an S3 bucket.
package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// A Store keeps files under keys that are safe as file names. A missing file is [io/fs.ErrNotExist];
// an outage or a full disk is a refusal.
type Store interface {
	// Spool creates a temporary file, and ClearSpool removes those last written at least age ago.
	Spool() (*os.File, error)
	ClearSpool(age time.Duration)
	// Put stores a spooled file durably, and may move it.
	Put(ctx context.Context, key, path string) error
	Open(ctx context.Context, key string) (io.ReadSeekCloser, error)
	// Fetch returns a path at which the file can be read until release is called.
	Fetch(ctx context.Context, key string) (path string, release func(), err error)
	// Delete succeeds if there is no such file.
	Delete(ctx context.Context, key string) error
	Ping(ctx context.Context) error
	Close() error
}

const usualFolder = "files"

// AnyIn reports whether the usual place in dataDir holds a stored file.
func AnyIn(dataDir string) bool {
	entries, _ := os.ReadDir(filepath.Join(dataDir, usualFolder)) // there may be no such folder
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return uuid.Validate(e.Name()) == nil })
}

// Open opens the store at location: a folder's path, a file:// URL or an s3:// URL, or "" for the
// usual place in dataDir.
func Open(ctx context.Context, location, dataDir string) (Store, error) {
	if location == "" {
		return openFolder(filepath.Join(dataDir, usualFolder))
	}
	if !strings.Contains(location, "://") {
		return openFolder(location)
	}
	switch u, err := url.Parse(location); {
	case err != nil:
		return nil, fmt.Errorf("the blob URL: %w", err)
	case u.Scheme == "s3":
		return openBucket(ctx, u, dataDir)
	case u.Scheme == "file" && u.Host == "":
		path := u.Path
		if filepath.VolumeName(strings.TrimPrefix(path, "/")) != "" { // file:///C:/files
			path = path[1:]
		}
		return openFolder(filepath.FromSlash(path))
	default:
		return nil, fmt.Errorf("the blob URL must be a folder, file:///a/folder or s3://bucket, not %s", u.Redacted())
	}
}

// explain takes any fault but a full disk for an outage: even a refused key is one, to a document.
func explain(err error) error {
	if err = store.ExplainDisk(err); err == nil || document.Refused(err, document.DiskFull) {
		return err
	}
	return store.Unavailable("file store", errors.New(err.Error())) // lest it pass for a missing file
}
