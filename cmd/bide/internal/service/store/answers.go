package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// SaveAnswer stores the latest state of an answer, as JSON, where every replica can read it.
func (s *Store) SaveAnswer(ctx context.Context, id string, body []byte) error {
	return s.transact(ctx, func(tx *Tx) error {
		tx.change.Answer, tx.durable = id, true
		return tx.exec(`INSERT INTO answers VALUES ($1, $2, $3)
			ON CONFLICT (id) DO UPDATE SET body = $2, saved_at = $3`, id, string(body), Now())
	})
}

// ReplaceAnswer stores body in place of old, and reports false if that is not what is stored.
func (s *Store) ReplaceAnswer(ctx context.Context, id string, old, body []byte) (replaced bool, err error) {
	err = s.transact(ctx, func(tx *Tx) error {
		tx.change.Answer = id
		n, err := tx.count(`UPDATE answers SET body = $3, saved_at = $4 WHERE id = $1 AND body = $2`,
			id, string(old), string(body), Now())
		replaced = n > 0
		return err
	})
	return replaced, err
}

// DeleteAnswer succeeds if there is no such answer.
func (s *Store) DeleteAnswer(ctx context.Context, id string) error {
	return s.free(ctx, func(tx *Tx) error {
		tx.change.Answer, tx.durable = id, true
		return tx.exec(`DELETE FROM answers WHERE id = $1`, id)
	})
}

// Answer returns what was last saved under id, and when.
func (s *Store) Answer(ctx context.Context, id string) (body []byte, savedAt time.Time, err error) {
	err = s.read(ctx).rows(`SELECT body, saved_at FROM answers WHERE id = $1`, id).scan(&body, asTime(&savedAt))
	if err == nil {
		err = s.checkCitations(ctx, body)
	}
	if errors.Is(err, sql.ErrNoRows) {
		err = document.Refuse(document.NotFound,
			"There is no such answer; it may have expired, or cited a document that was deleted. Ask again.")
	}
	return body, savedAt, err
}

// PruneAnswers drops the answers that were last saved before the given time.
func (s *Store) PruneAnswers(ctx context.Context, before time.Time) error {
	return s.write(ctx).exec(`DELETE FROM answers WHERE saved_at < $1`, before)
}
