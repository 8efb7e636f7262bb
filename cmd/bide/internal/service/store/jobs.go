package store

import (
	"context"
	"slices"
	"time"

	"github.com/riverqueue/river"
)

// River's own rescue goes by how long a job has run, so it cannot be both quick and safe for long
// jobs. Here workers renew a running job's attempted_at instead, and a job that has gone without
// is put back. Every job names its document in the argument "document".

// jobless is a condition for the documents that meet the given one and have no job. With NOT IN,
// PostgreSQL would compare each with every job, once the jobs are too many to hash in memory.
func jobless(condition string) string {
	return `id IN (SELECT id FROM documents WHERE ` + condition + ` EXCEPT SELECT args ->> 'document'
		FROM river_job WHERE state IN ('available', 'retryable', 'running', 'scheduled'))`
}

// Enqueue adds jobs, which become visible with the rest of the transaction.
func (tx *Tx) Enqueue(jobs ...river.JobArgs) error {
	if len(jobs) == 0 {
		return nil
	}
	params := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		params[i].Args = job
	}
	inserted, err := tx.store.jobs.InsertManyTx(tx.ctx, tx.sql, params)
	for _, res := range inserted {
		if !slices.Contains(tx.change.Queues, res.Job.Queue) {
			tx.change.Queues = append(tx.change.Queues, res.Job.Queue)
		}
	}
	return tx.explain(err)
}

// Enqueue adds jobs that go with no change to a document.
func (s *Store) Enqueue(ctx context.Context, jobs ...river.JobArgs) error {
	return s.transact(ctx, func(tx *Tx) error { return tx.Enqueue(jobs...) })
}

// Renew says that running jobs are still being worked on.
func (s *Store) Renew(ctx context.Context, jobs []int64) error {
	if len(jobs) == 0 {
		return nil
	}
	return s.write(ctx).exec(`UPDATE river_job SET attempted_at = ` + s.backend.Ago(0) +
		` WHERE state = 'running' AND id IN (` + inList(jobs) + `)`)
}

// Rescue puts running jobs back in their queues if they have not been renewed for the given time.
// It returns their documents.
func (s *Store) Rescue(ctx context.Context, silence time.Duration) ([]string, error) {
	documents, err := column[string](s.write(ctx).rows(`UPDATE river_job SET state = 'available'
		WHERE state = 'running' AND attempted_at <= ` + s.backend.Ago(silence) + ` RETURNING args ->> 'document'`))
	slices.Sort(documents)
	return slices.Compact(documents), err
}

// Stalled returns the unfinished documents that no job will ever finish.
func (s *Store) Stalled(ctx context.Context) ([]Record, error) {
	return collect(s.read(ctx).rows(selectRecords+`WHERE `+jobless(unfinished)), recordFields)
}
