package store

import (
	"context"
	"strconv"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A Chunk is a stored [document.Chunk].
type Chunk struct {
	ID      int64
	Content string
}

func chunkFields(c *Chunk) []any { return []any{&c.ID, &c.Content} }

// AddChunk stores the document's chunk number index. It can be found by its words from the commit on.
func (tx *Tx) AddChunk(index int, c document.Chunk, words string) error {
	var id int64
	err := tx.rows(`INSERT INTO chunks (document_id, reading, position, page, content)
		VALUES ($1, $2, $3, $4, $5) RETURNING id`, tx.ID, tx.ReadingNumber, index, c.Page, c.Content).scan(&id)
	if err != nil {
		return err
	}
	return tx.explain(tx.store.backend.AddWords(tx.ctx, tx.sql, tx.CollectionID, id, words))
}

// DropChunks deletes the document's chunks from number first on, with their vectors.
func (tx *Tx) DropChunks(first int) error {
	ids, err := column[int64](tx.rows(`DELETE FROM chunks WHERE document_id = $1 AND reading = $2
		AND position >= $3 RETURNING id`, tx.ID, tx.ReadingNumber, first))
	tx.dropped = append(tx.dropped, ids...)
	return err
}

// Text returns all chunks of a reading.
func (s *Store) Text(ctx context.Context, r Reading) ([]document.Chunk, error) {
	return collect(s.read(ctx).rows(`SELECT content, page FROM chunks WHERE document_id = $1 AND reading = $2
		ORDER BY position`, r.Document, r.Number), func(c *document.Chunk) []any { return []any{&c.Content, &c.Page} })
}

// CopyVectors gives each of the document's chunks, from number first on, the vector of the chunk that
// has the same number and text in another reading.
func (tx *Tx) CopyVectors(from Reading, first int) error {
	return tx.exec(`INSERT INTO vectors (chunk_id, collection_id, model, embedding)
		SELECT own.id, v.collection_id, v.model, v.embedding FROM chunks own CROSS JOIN chunks other CROSS JOIN vectors v
		WHERE own.document_id = $1 AND own.reading = $2 AND own.position >= $3
		AND other.document_id = $4 AND other.reading = $5 AND other.position = own.position
		AND other.content = own.content AND v.chunk_id = other.id AND v.model = (SELECT model FROM store)`,
		tx.ID, tx.ReadingNumber, first, from.Document, from.Number)
}

// CountVectors returns how many of the document's chunks from number first up to end have a vector.
func (tx *Tx) CountVectors(first, end int) (n int, err error) {
	err = tx.rows(`SELECT count(*) FROM chunks JOIN vectors ON chunk_id = id WHERE document_id = $1
		AND reading = $2 AND position >= $3 AND position < $4`, tx.ID, tx.ReadingNumber, first, end).scan(&n)
	return n, err
}

// OpenBatch notes that the chunks from number first on are waiting for one embedding job.
func (tx *Tx) OpenBatch(first int) error {
	return tx.exec(`INSERT INTO batches VALUES ($1, $2)`, tx.ID, first)
}

// CloseBatch reports whether the batch was still open.
func (tx *Tx) CloseBatch(first int) (bool, error) {
	n, err := tx.count(`DELETE FROM batches WHERE document_id = $1 AND first_chunk = $2`, tx.ID, first)
	return n > 0, err
}

// CloseBatches gives up on all of the document's batches.
func (tx *Tx) CloseBatches() error {
	return tx.exec(`DELETE FROM batches WHERE document_id = $1`, tx.ID)
}

// Batch returns a reading's chunks from number first up to end, or none if that batch is closed.
func (s *Store) Batch(ctx context.Context, r Reading, first, end int) ([]Chunk, error) {
	return collect(s.read(ctx).rows(`SELECT id, content FROM chunks
		WHERE document_id = $1 AND reading = $4 AND position >= $2 AND position < $3
		AND EXISTS (SELECT 1 FROM batches WHERE document_id = $1 AND first_chunk = $2)
		ORDER BY position`, r.Document, first, end, r.Number), chunkFields)
}

// Passages returns those of the chunks that still exist, by their ids.
func (s *Store) Passages(ctx context.Context, chunks []int64) (map[int64]document.Passage, error) {
	type row struct {
		chunk int64
		document.Passage
	}
	rows, err := collect(s.read(ctx).rows(`SELECT c.id, d.id, d.collection_id, c.content, c.position,
		d.filename, d.path, d.type, c.page FROM chunks c JOIN documents d ON d.id = c.document_id
		WHERE c.id IN (`+InList(chunks)+`)`),
		func(r *row) []any {
			return []any{&r.chunk, &r.DocumentID, &r.CollectionID, &r.Content, &r.Index,
				&r.Metadata.Filename, &r.Metadata.Path, &r.Metadata.Type, &r.Metadata.Page}
		})
	passages := make(map[int64]document.Passage, len(rows))
	for _, r := range rows {
		r.ID = r.DocumentID + "-" + strconv.Itoa(r.Index)
		passages[r.chunk] = r.Passage
	}
	return passages, err
}

// Index returns the means to find chunks. Pass its errors through [Store.Explain].
func (s *Store) Index() Index { return s.backend }

// Explain turns an outage or a full disk into a refusal, and returns other errors as they are.
func (s *Store) Explain(err error) error { return s.backend.Explain(err) }
