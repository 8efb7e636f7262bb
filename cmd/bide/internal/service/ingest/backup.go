package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/files"
	"github.com/bide/bide/cmd/bide/internal/service/store/sqlite"
)

// Backup copies a SQLite service, which may be running, to dest, which must be new or empty. The
// copy is a data folder with all its files; it appears whole or not at all. Of c, only DataDir and
// BlobURL count.
func Backup(ctx context.Context, c Config, dest string) (documents int, err error) {
	if dest, err = filepath.Abs(dest); err != nil {
		return 0, err
	}
	if entries, err := os.ReadDir(dest); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("%s is in the way: back up to a new or empty folder", dest)
	}
	source, err := sqlite.OpenSource(ctx, c.DataDir)
	if err != nil {
		return 0, err
	}
	defer source.Close()
	originals, err := files.Open(ctx, c.BlobURL, c.DataDir)
	if err != nil {
		return 0, err
	}
	defer originals.Close()

	if err := os.MkdirAll(filepath.Dir(dest), 0o700); err != nil {
		return 0, err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dest), filepath.Base(dest)+".partial")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(partial)
	if err := source.CopyTo(ctx, partial); err != nil {
		return 0, fmt.Errorf("copying the database: %w", err)
	}
	if documents, err = copyFiles(ctx, source, originals, partial); err != nil {
		return 0, err
	}
	os.Remove(dest) // if it is there it is empty, and a rename would not replace it
	if err := os.Rename(partial, dest); err != nil {
		return 0, err
	}
	return documents, errors.Join(files.SyncDir(dest), files.SyncDir(filepath.Dir(dest)))
}

// copyFiles gives the copy of a database in dir the file of each of its documents.
func copyFiles(ctx context.Context, source *sqlite.Source, originals files.Store, dir string) (n int, err error) {
	backend, err := sqlite.Open(ctx, dir)
	if err != nil {
		return 0, err
	}
	copied, err := store.New(ctx, backend, func(store.Change) {})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, copied.Close()) }() // which syncs it
	copies, err := files.Open(ctx, "", dir)
	if err != nil {
		return 0, err
	}
	records, err := copied.List(ctx, "")
	if err != nil {
		return 0, err
	}
	for _, rec := range records {
		err := copyFile(ctx, originals, copies, rec.ID)
		if err == nil {
			n++
			continue
		}
		// A document that was deleted after the database was copied is deleted from the copy too.
		if has, lookup := source.Has(ctx, rec.ID); has || lookup != nil {
			return 0, fmt.Errorf("copying the file of %q (is --blob-url the server's?): %w", rec.Filename, err)
		}
		if err := copied.Delete(ctx, rec.ID); err != nil {
			return 0, err
		}
	}
	return n, copied.Rename(ctx)
}

func copyFile(ctx context.Context, from, to files.Store, key string) error {
	original, err := from.Open(ctx, key)
	if err != nil {
		return err
	}
	defer original.Close()
	file, err := to.Spool()
	if err != nil {
		return err
	}
	_, err = io.Copy(file, original)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return to.Put(ctx, key, file.Name())
}
