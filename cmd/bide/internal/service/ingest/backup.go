package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/files"
	"github.com/bide/bide/cmd/bide/internal/service/store/sqlite"
)

// A BackupReport says what a backup holds.
type BackupReport struct {
	Documents int
	Missing   []document.Document // those among them whose file was lost before the backup
}

// Backup copies a SQLite service, which may be running, to dest, which must be new or empty. The
// copy is a data folder with all its files; it appears whole or not at all. Of c, only DataDir and
// BlobURL count.
func Backup(ctx context.Context, c Config, dest string) (_ BackupReport, err error) {
	if dest, err = filepath.Abs(dest); err != nil {
		return BackupReport{}, err
	}
	if entries, err := os.ReadDir(dest); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return BackupReport{}, fmt.Errorf("%s is in the way: back up to a new or empty folder", dest)
	}
	source, err := sqlite.OpenSource(ctx, c.DataDir)
	if err != nil {
		return BackupReport{}, err
	}
	defer source.Close()
	originals, err := files.Open(ctx, c.BlobURL, c.DataDir)
	if err != nil {
		return BackupReport{}, err
	}
	defer originals.Close()

	if err := os.MkdirAll(filepath.Dir(dest), 0o700); err != nil {
		return BackupReport{}, err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dest), filepath.Base(dest)+".partial")
	if err != nil {
		return BackupReport{}, err
	}
	defer os.RemoveAll(partial)
	if err := source.CopyTo(ctx, partial); err != nil {
		return BackupReport{}, fmt.Errorf("copying the database: %w", err)
	}
	done, err := copyFiles(ctx, source, originals, partial)
	if err != nil {
		return BackupReport{}, err
	}
	os.Remove(dest) // if it is there it is empty, and a rename would not replace it
	if err := os.Rename(partial, dest); err != nil {
		return BackupReport{}, err
	}
	return done, errors.Join(files.SyncDir(dest), files.SyncDir(filepath.Dir(dest)))
}

// copyFiles gives the copy of a database in dir the file of each of its documents.
func copyFiles(
	ctx context.Context, source *sqlite.Source, originals files.Store, dir string,
) (done BackupReport, err error) {
	backend, err := sqlite.Open(ctx, dir)
	if err != nil {
		return BackupReport{}, err
	}
	copied, err := store.New(ctx, backend, func(store.Change) {})
	if err != nil {
		return BackupReport{}, err
	}
	defer func() { err = errors.Join(err, copied.Close()) }() // which syncs it
	copies, err := files.Open(ctx, "", dir)
	if err != nil {
		return BackupReport{}, err
	}
	records, err := copied.List(ctx, Filter{AllVersions: true})
	if err != nil {
		return BackupReport{}, err
	}
	for _, rec := range records {
		err := copyFile(ctx, originals, copies, rec.ID)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return done, fmt.Errorf("copying the file of %q: %w", rec.Filename, err)
		}
		if err != nil {
			if has, err := source.Has(ctx, rec.ID); err != nil {
				return done, err
			} else if !has { // it was deleted after the database was copied
				if err := dropFromCopy(ctx, copied, copies, rec.ID); err != nil {
					return done, err
				}
				continue
			}
			done.Missing = append(done.Missing, rec.Document)
		}
		done.Documents++
	}
	if done.Documents > 1 && len(done.Missing) == done.Documents {
		return done, errors.New("none of the documents' files was found; give the same --blob-url as the server")
	}
	return done, errors.Join(copied.Erase(ctx), copied.Rename(ctx))
}

func dropFromCopy(ctx context.Context, copied *store.Store, copies files.Store, id string) error {
	deleted, err := copied.Delete(ctx, id)
	if document.Refused(err, document.NotFound) { // it has gone with a later version
		return nil
	}
	for _, id := range deleted {
		err = errors.Join(err, copies.Delete(ctx, id))
	}
	return err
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
