package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// A Reading is the chunks that one run of the pipeline has made of a document's file. The index
// holds those of every reading, and search leaves out the hidden ones. One commit thus puts a new
// text in place of an old one, however long they are.
type Reading struct {
	Document string
	Number   int
}

// Reading returns the document's latest reading.
func (r *Record) Reading() Reading { return Reading{r.ID, r.ReadingNumber} }

// clearStep is how many chunks one transaction deletes, so that it holds up no other for long, and
// fits in the room that a full disk has for it.
const clearStep = 100

// Hide keeps a reading out of search until it is revealed.
func (t *transaction) Hide(r Reading) error {
	return t.exec(`INSERT INTO hidden_readings VALUES ($1, $2, NULL)`, r.Document, r.Number)
}

// Reveal lets a reading into search.
func (t *transaction) Reveal(r Reading) error {
	return t.exec(`DELETE FROM hidden_readings WHERE document_id = $1 AND reading = $2`, r.Document, r.Number)
}

// Discard takes a reading out of search for good. [Store.ClearDiscarded] deletes it once keep has passed.
func (t *transaction) Discard(r Reading, keep time.Duration) error {
	return t.exec(`INSERT INTO hidden_readings VALUES ($1, $2, $3)
		ON CONFLICT (document_id, reading) DO UPDATE SET clear_at = $3`, r.Document, r.Number, Now().Add(keep))
}

// hiddenChunks returns the chunks that a search starting now must leave out, ascending. The
// "+ 0" keeps a database from walking through all chunks to get that order.
func (s *Store) hiddenChunks(ctx context.Context) ([]int64, error) {
	return column[int64](s.read(ctx).rows(`SELECT c.id FROM hidden_readings h CROSS JOIN chunks c
		WHERE c.document_id = h.document_id AND c.reading = h.reading ORDER BY c.id + 0`))
}

// ClearDiscarded deletes, in steps, the discarded readings whose time has come.
func (s *Store) ClearDiscarded(ctx context.Context) error {
	for {
		var r Reading
		err := s.read(ctx).rows(`SELECT document_id, reading FROM hidden_readings WHERE clear_at <= $1 LIMIT 1`, Now()).
			scan(&r.Document, &r.Number)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.free(ctx, func(tx *Tx) error { return tx.clearSome(r) }); err != nil {
			return err
		}
	}
}

// clearSome does one step of deleting a discarded reading, which for a short one is all.
func (t *transaction) clearSome(r Reading) error {
	ids, err := column[int64](t.rows(`DELETE FROM chunks WHERE id IN (SELECT id FROM chunks
		WHERE document_id = $1 AND reading = $2 ORDER BY position LIMIT $3) RETURNING id`,
		r.Document, r.Number, clearStep))
	if err != nil {
		return err
	}
	t.dropped = append(t.dropped, ids...)
	return t.exec(`DELETE FROM hidden_readings WHERE document_id = $1 AND reading = $2
		AND NOT EXISTS (SELECT 1 FROM chunks WHERE document_id = $1 AND reading = $2)`, r.Document, r.Number)
}
