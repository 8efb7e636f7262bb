package store

import (
	"context"
	"time"
)

// AddLitter lists a file that is about to be stored, so that it is removed at due unless [Store.Add]
// has given it a document by then. No crash can then leave a file behind for good.
func (s *Store) AddLitter(ctx context.Context, file string, due time.Time) error {
	return s.write(ctx).addLitter(file, due)
}

func (c conn) addLitter(file string, due time.Time) error {
	return c.exec(`INSERT INTO litter VALUES ($1, $2)`, file, due)
}

// Litter returns files that are due for removal at the given time.
func (s *Store) Litter(ctx context.Context, at time.Time) ([]string, error) {
	return column[string](s.read(ctx).rows(`SELECT file FROM litter WHERE due_at <= $1`, at))
}

// DropLitter notes that a file has been removed.
func (s *Store) DropLitter(ctx context.Context, file string) error {
	return s.write(ctx).exec(`DELETE FROM litter WHERE file = $1`, file)
}
