package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
)

// A Source is a database that is being backed up, perhaps while a server writes to it.
type Source struct{ db *sql.DB }

// OpenSource opens the database in dir for reading, without locking the folder.
func OpenSource(ctx context.Context, dir string) (*Source, error) {
	path := filepath.Join(dir, Filename)
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%s is not a bide data folder; name the server's with --data: %w", dir, err)
	}
	db := pool(path, readOptions, 1)
	if _, err := checkFormat(ctx, db); err != nil {
		db.Close()
		return nil, err
	}
	return &Source{db}, nil
}

// CopyTo writes the database, as it is at one moment, into the folder dir.
func (s *Source) CopyTo(ctx context.Context, dir string) error {
	_, err := s.db.ExecContext(ctx, `VACUUM INTO $1`, filepath.Join(dir, Filename))
	return err
}

// Has reports whether a document exists now.
func (s *Source) Has(ctx context.Context, id string) (has bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT count(*) FROM documents WHERE id = $1`, id).Scan(&has)
	return has, err
}

// Close releases the database.
func (s *Source) Close() error { return s.db.Close() }
