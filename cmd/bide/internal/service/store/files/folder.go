package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// A folder is a Store on a disk. The blob library's own never syncs, and would copy each upload
// where a rename will do.
type folder struct {
	spool
	dir string
}

func openFolder(path string) (Store, error) {
	s, err := openSpool(path)
	return folder{s, path}, err
}

func (f folder) path(key string) string { return filepath.Join(f.dir, key) }

// Put renames before it syncs, so that one commit of the file system's journal covers both.
func (f folder) Put(_ context.Context, key, path string) error {
	if err := os.Rename(path, f.path(key)); err != nil {
		return explain(err)
	}
	return explain(errors.Join(syncFile(f.path(key)), SyncDir(f.dir)))
}

func (f folder) Open(ctx context.Context, key string) (io.ReadSeekCloser, error) {
	file, err := os.Open(f.path(key))
	if err != nil {
		return nil, f.missing(ctx, err)
	}
	return file, nil
}

func (f folder) Fetch(ctx context.Context, key string) (string, func(), error) {
	_, err := os.Stat(f.path(key))
	return f.path(key), func() {}, f.missing(ctx, err)
}

func (f folder) Delete(ctx context.Context, key string) error {
	if err := f.missing(ctx, os.Remove(f.path(key))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// missing is [explain], but lets a missing file be one, unless the whole folder is not mounted.
func (f folder) missing(ctx context.Context, err error) error {
	if errors.Is(err, fs.ErrNotExist) && f.Ping(ctx) == nil {
		return err
	}
	return explain(err)
}

func (f folder) Ping(context.Context) error {
	_, err := os.Stat(string(f.spool))
	return explain(err)
}

func (f folder) Close() error { return nil }

// SyncDir makes the names in a folder survive a power cut.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder, and journals names by itself
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
