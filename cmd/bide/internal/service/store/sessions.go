package store

import (
	"context"
	"time"
)

// AddSession stores a session, and drops those that have expired. It works on a full disk, since
// people sign in to make room.
func (s *Store) AddSession(ctx context.Context, digest string, expiry time.Time) error {
	return s.free(ctx, func(tx *Tx) error {
		if err := tx.exec(`DELETE FROM sessions WHERE expires_at <= $1`, Now()); err != nil {
			return err
		}
		return tx.exec(`INSERT INTO sessions VALUES ($1, $2)`, digest, expiry)
	})
}

// HasSession reports whether a session has been added, and has neither ended nor expired.
func (s *Store) HasSession(ctx context.Context, digest string) (has bool, err error) {
	err = s.read(ctx).rows(`SELECT EXISTS (SELECT 1 FROM sessions WHERE digest = $1 AND expires_at > $2)`,
		digest, Now()).scan(&has)
	return has, err
}

// EndSession succeeds if there is no such session.
func (s *Store) EndSession(ctx context.Context, digest string) error {
	return s.free(ctx, func(tx *Tx) error {
		tx.durable = true
		return tx.exec(`DELETE FROM sessions WHERE digest = $1`, digest)
	})
}
