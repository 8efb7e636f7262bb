package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/bide/bide/internal/store"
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
		return store.ExplainDisk(err)
	}
	return store.ExplainDisk(errors.Join(syncFile(f.path(key)), SyncDir(f.dir)))
}

func (f folder) Open(_ context.Context, key string) (io.ReadSeekCloser, error) {
	return os.Open(f.path(key))
}

func (f folder) Fetch(ctx context.Context, key string) (string, func(), error) {
	_, err := os.Stat(f.path(key))
	if err != nil {
		if outage := f.Ping(ctx); outage != nil { // a shared folder that is not mounted
			err = outage
		}
	}
	return f.path(key), func() {}, err
}

func (f folder) Delete(_ context.Context, key string) error {
	if err := os.Remove(f.path(key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f folder) Ping(context.Context) error {
	if _, err := os.Stat(string(f.spool)); err != nil {
		return unavailable(err)
	}
	return nil
}

func (f folder) Close() error { return nil }

func unavailable(cause error) error { return store.Unavailable("file store", cause) }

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
