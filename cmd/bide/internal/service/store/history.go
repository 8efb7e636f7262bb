package store

import (
	"context"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// AddTiming records how long a document took.
func (tx *Tx) AddTiming(t document.Timing) error {
	return tx.exec(`INSERT INTO timings VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		t.FinishedAt, t.Type, t.Size, t.Pages, t.Chunks, t.Total, t.Extracting, t.Embedding, t.ETAError)
}

// Timings returns the latest timings, newest first.
func (s *Store) Timings(ctx context.Context, limit int) ([]document.Timing, error) {
	return collect(s.read(ctx).rows(`SELECT finished_at, type, size, pages, chunks, total, extracting,
		embedding, eta_error FROM timings ORDER BY finished_at DESC LIMIT $1`, limit),
		func(t *document.Timing) []any {
			return []any{asTime(&t.FinishedAt), &t.Type, &t.Size, &t.Pages, &t.Chunks, asDuration(&t.Total),
				asDuration(&t.Extracting), asDuration(&t.Embedding), &t.ETAError}
		})
}

// LastFinished returns when a document was last processed, or a time long ago.
func (s *Store) LastFinished(ctx context.Context) (t time.Time, err error) {
	err = s.read(ctx).rows(`SELECT max(finished_at) FROM timings`).scan(asTime(&t))
	return t, err
}

// PruneTimings drops all but the latest timings.
func (s *Store) PruneTimings(ctx context.Context, keep int) error {
	return s.write(ctx).exec(`DELETE FROM timings WHERE finished_at <
		(SELECT finished_at FROM timings ORDER BY finished_at DESC LIMIT 1 OFFSET $1)`, keep-1)
}

// standstill is longer than any one step of the work takes.
const standstill = 5 * time.Minute

const (
	// A document is also stuck, though it cannot say so, if no work at all has advanced since the time $1.
	stuck = unfinished + ` AND (waiting_on <> '' OR updated_at < $1
		AND NOT EXISTS (SELECT 1 FROM documents WHERE status <> 'uploaded' AND updated_at >= $1))`
	failed = `status = 'failed' AND ` + listed
	faulty = failed + ` AND error_code <> 'canceled'`
)

// Faulty returns the newest documents that have failed, other than by being canceled.
func (s *Store) Faulty(ctx context.Context, limit int) ([]Record, error) {
	return collect(s.read(ctx).rows(selectRecords+`WHERE `+faulty+` ORDER BY ticket DESC LIMIT $1`, limit), recordFields)
}

// Stuck returns the first documents in the queue that something holds up.
func (s *Store) Stuck(ctx context.Context, limit int) ([]Record, error) {
	return collect(s.read(ctx).rows(selectRecords+`WHERE `+stuck+` ORDER BY ticket LIMIT $2`,
		Now().Add(-standstill), limit), recordFields)
}

// Counts are numbers of documents.
type Counts struct {
	Queued, Processing, Processed, Failed int

	Stuck  int // the unfinished ones that something holds up
	Faulty int // the failed ones that were not canceled

	PeakUnfinished int // the most that were ever queued or processing at once
}

// Counts counts the listed documents. Those still waiting for the embedder are among the queued.
func (s *Store) Counts(ctx context.Context) (c Counts, err error) {
	err = s.read(ctx).rows(`SELECT
		(SELECT count(*) FROM documents WHERE `+unfinished+` AND in_line),
		(SELECT count(*) FROM documents WHERE `+unfinished+` AND NOT in_line),
		(SELECT count(*) FROM documents WHERE status = 'processed' AND `+listed+`),
		(SELECT count(*) FROM documents WHERE `+failed+`),
		(SELECT count(*) FROM documents WHERE `+faulty+`),
		(SELECT count(*) FROM documents WHERE `+stuck+`),
		peak_unfinished FROM store`, Now().Add(-standstill)).
		scan(&c.Queued, &c.Processing, &c.Processed, &c.Failed, &c.Faulty, &c.Stuck, &c.PeakUnfinished)
	return c, err
}
