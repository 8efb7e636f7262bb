package store

import "context"

// SetModel names the model that every document ought to be embedded with. Of replicas that
// disagree, the last to start wins, so they never undo each other's work.
func (s *Store) SetModel(ctx context.Context, model string) error {
	return s.transact(ctx, func(tx *Tx) error {
		n, err := tx.count(`UPDATE store SET model = $1 WHERE model <> $1`, model)
		tx.change.All = n > 0
		return err
	})
}

// AddVector gives one of the document's chunks a vector, in place of any that it has.
func (tx *Tx) AddVector(chunk int64, v Vector) error {
	return tx.explain(tx.store.backend.AddVector(tx.ctx, tx.sql, tx.CollectionID, chunk, v))
}

const withoutVector = ` FROM chunks WHERE document_id = $1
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
	return collect(s.read(ctx).rows(`SELECT id, content FROM chunks WHERE id IN (`+inList(ids)+`) ORDER BY id`),
		chunkFields)
}

// Outdated returns processed documents that lack vectors from model and have no job to mend that,
// provided that model is the one they ought to have.
func (s *Store) Outdated(ctx context.Context, model string, limit int) ([]string, error) {
	// Unlike <>, the two ranges use the index, so that finding nothing costs nothing.
	return column[string](s.read(ctx).rows(`SELECT id FROM documents
		WHERE (status = 'processed' AND model < $1 OR status = 'processed' AND model > $1)
		AND $1 = (SELECT model FROM store) AND `+jobless+` LIMIT $2`, model, limit))
}
