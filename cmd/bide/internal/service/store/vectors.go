package store

import (
	"context"
	"database/sql"
	"errors"
)

// SetModel names the model that every document ought to be embedded with. Of replicas that
// disagree, the last to start wins, so they never undo each other's work.
func (s *Store) SetModel(ctx context.Context, model string) error {
	return s.transact(ctx, func(tx *Tx) error {
		n, err := tx.count(`UPDATE store SET model = $1 WHERE model <> $1`, model)
		tx.change.All = n > 0
		return err
	})
}

// PrepareVectors must be called before vectors like v are added or searched for. If the stored ones
// of v's model have another size, an endpoint has put a new model behind the old name; they are then
// dropped, and their documents become outdated.
func (s *Store) PrepareVectors(ctx context.Context, v Vector) error {
	if _, done := s.prepared.Load(v.Model); done {
		return nil
	}
	size, stored := len(v.Values), len(v.Values)
	err := s.read(ctx).rows(`SELECT `+s.backend.VectorSize()+` FROM vectors WHERE model = $1 LIMIT 1`, v.Model).
		scan(&stored)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if stored != size {
		err := s.transact(ctx, func(tx *Tx) error {
			tx.change.All = true
			if err := tx.exec(`UPDATE documents SET model = 'replaced' WHERE model = $1`, v.Model); err != nil {
				return err
			}
			return tx.exec(`DELETE FROM vectors WHERE model = $1 AND `+s.backend.VectorSize()+` <> $2`, v.Model, size)
		})
		if err != nil {
			return err
		}
	}
	if err := s.backend.IndexVectors(ctx, size); err != nil {
		return s.backend.Explain(err)
	}
	s.prepared.Store(v.Model, nil)
	return nil
}

// AddVector gives one of the document's chunks a vector, in place of any that it has.
func (tx *Tx) AddVector(chunk int64, v Vector) error {
	return tx.explain(tx.store.backend.AddVector(tx.ctx, tx.sql, tx.CollectionID, chunk, v))
}

const withoutVector = ` FROM chunks WHERE document_id = $1
	AND reading = (SELECT reading FROM documents WHERE id = $1)
	AND NOT EXISTS (SELECT 1 FROM vectors WHERE chunk_id = chunks.id AND model = $2)`

// NoteModel sets the document's Model to model if every chunk has a vector from it, and else to "".
func (tx *Tx) NoteModel(model string) error {
	var lacking bool
	if err := tx.rows(`SELECT EXISTS (SELECT 1`+withoutVector+`)`, tx.ID, model).scan(&lacking); err != nil {
		return err
	}
	tx.Model = model
	if lacking {
		tx.Model = ""
	}
	return nil
}

// Unembedded returns the ids of a document's chunks that have no vector from model.
func (s *Store) Unembedded(ctx context.Context, id, model string) ([]int64, error) {
	return column[int64](s.read(ctx).rows(`SELECT id`+withoutVector+` ORDER BY position`, id, model))
}

// Chunks returns those of the chunks that still exist.
func (s *Store) Chunks(ctx context.Context, ids []int64) ([]Chunk, error) {
	return collect(s.read(ctx).rows(`SELECT id, content FROM chunks WHERE id IN (`+InList(ids)+`) ORDER BY id`),
		chunkFields)
}

// Outdated returns processed documents that lack vectors from model, provided that model
// is the one they ought to have.
func (s *Store) Outdated(ctx context.Context, model string, limit int) ([]string, error) {
	// Unlike <>, the two ranges use the index, so that finding nothing costs nothing.
	const outdated = `(status = 'processed' AND model < $1 OR status = 'processed' AND model > $1)`
	return column[string](s.read(ctx).rows(`SELECT id FROM documents WHERE `+outdated+`
		AND $1 = (SELECT model FROM store) LIMIT $2`, model, limit))
}
