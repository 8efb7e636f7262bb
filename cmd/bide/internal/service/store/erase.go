package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
)

// answersAtOnce is how many answers Erase holds in memory.
const answersAtOnce = 200

// Erase removes the last traces of deleted documents: their chunks, the answers that cite them, and
// what the database keeps of both. It may take as long as reading the whole keyword index, but does
// nothing if there has been no deletion since it last succeeded.
func (s *Store) Erase(ctx context.Context) error {
	var deletions int64
	if err := s.read(ctx).rows(`SELECT unerased FROM store`).scan(&deletions); err != nil || deletions == 0 {
		return err
	}
	if err := s.ClearDiscarded(ctx); err != nil {
		return err
	}
	if err := s.dropOrphanedAnswers(ctx); err != nil {
		return err
	}
	if err := s.backend.UseReserve(func() error { return s.backend.Explain(s.backend.Scrub(ctx)) }); err != nil {
		return err
	}
	return s.write(ctx).exec(`UPDATE store SET unerased = 0 WHERE unerased = $1`, deletions)
}

func (s *Store) dropOrphanedAnswers(ctx context.Context) error {
	type answer struct {
		id   string
		body []byte
	}
	for after := ""; ; {
		answers, err := collect(s.read(ctx).rows(`SELECT id, body FROM answers WHERE id > $1 ORDER BY id LIMIT $2`,
			after, answersAtOnce), func(a *answer) []any { return []any{&a.id, &a.body} })
		if err != nil || len(answers) == 0 {
			return err
		}
		for _, a := range answers {
			err := s.checkCitations(ctx, a.body)
			if errors.Is(err, sql.ErrNoRows) {
				err = s.DeleteAnswer(ctx, a.id)
			}
			if err != nil {
				return err
			}
			after = a.id
		}
	}
}

// checkCitations returns sql.ErrNoRows if an answer cites a document that has been deleted.
func (s *Store) checkCitations(ctx context.Context, body []byte) error {
	var answer struct {
		Citations []struct {
			Document string `json:"document_id"`
		} `json:"citations"`
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return fmt.Errorf("reading an answer's citations: %w", err)
	}
	for _, c := range answer.Citations {
		if err := s.read(ctx).rows(`SELECT id FROM documents WHERE id = $1`, c.Document).scan(new(string)); err != nil {
			return err
		}
	}
	return nil
}
