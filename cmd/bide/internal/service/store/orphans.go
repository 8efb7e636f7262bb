package store

import (
	"context"
	"time"
)

// AddOrphan lists a file that is about to be stored, so that it is removed at due unless it has been
// given a document by then. No crash can then leave a file behind for good.
func (s *Store) AddOrphan(ctx context.Context, file string, due time.Time) error {
	return s.write(ctx).exec(`INSERT INTO litter VALUES ($1, $2)`, file, due)
}

// Orphans returns files that are due for removal at the given time.
func (s *Store) Orphans(ctx context.Context, at time.Time) ([]string, error) {
	return column[string](s.read(ctx).rows(`SELECT file FROM litter WHERE due_at <= $1`, at))
}

// DropOrphan notes that a file has been removed.
func (s *Store) DropOrphan(ctx context.Context, file string) error {
	return s.backend.UseReserve(func() error { return s.write(ctx).exec(`DELETE FROM litter WHERE file = $1`, file) })
}
