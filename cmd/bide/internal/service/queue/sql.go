package queue

import (
	"context"
	"slices"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// River's own rescue goes by how long a job has run, so it cannot be both quick and safe for long
// jobs. Here workers renew a running job's attempted_at instead, and a job that has gone without
// is put back.

// Renew says that this process is still working on its jobs.
func (q *Queue) Renew(ctx context.Context) error {
	jobs := q.running.ids()
	if len(jobs) == 0 {
		return nil
	}
	_, err := q.backend.Writer().ExecContext(ctx, `UPDATE river_job SET attempted_at = `+q.backend.Ago(0)+
		` WHERE state = 'running' AND id IN (`+store.InList(jobs)+`)`)
	return q.backend.Explain(err)
}

// Rescue puts running jobs back in their queues if they have not been renewed for the given time.
// That costs them no try, since a job is seldom what killed its server. It returns their documents.
func (q *Queue) Rescue(ctx context.Context, silence time.Duration) ([]string, error) {
	documents, err := store.QueryColumn[string](ctx, q.backend.Writer(), `UPDATE river_job
		SET state = 'available', attempt = attempt - 1
		WHERE state = 'running' AND attempted_at <= `+q.backend.Ago(silence)+` RETURNING args ->> 'document'`)
	slices.Sort(documents)
	return slices.Compact(documents), q.backend.Explain(err)
}

// Documents returns the set of documents that have a job running or still to run.
func (q *Queue) Documents(ctx context.Context) (map[string]bool, error) {
	ids, err := store.QueryColumn[string](ctx, q.backend.Reader(), `SELECT DISTINCT args ->> 'document'
		FROM river_job WHERE state IN ('available', 'retryable', 'running', 'scheduled')`)
	documents := make(map[string]bool, len(ids))
	for _, id := range ids {
		documents[id] = true
	}
	return documents, q.backend.Explain(err)
}
