package queue

import (
	"context"
	"time"

	"github.com/riverqueue/river"
)

// maxDoublings bounds a job's backoff, at half a minute by default.
const maxDoublings = 5

// Handle has q run up to n jobs of type T at once, from [Queue.Start] on. try counts from 1. A job
// that returns an error is tried again with exponential backoff.
func Handle[T Job](q *Queue, n int, work func(ctx context.Context, job T, try int) error) {
	var job T
	q.queues[job.Kind()] = river.QueueConfig{MaxWorkers: n}
	river.AddWorker(q.workers, &worker[T]{queue: q, work: work})
}

type worker[T Job] struct {
	river.WorkerDefaults[T]
	queue *Queue
	work  func(context.Context, T, int) error
}

func (w *worker[T]) Work(ctx context.Context, job *river.Job[T]) error {
	document := job.Args.DocumentID()
	working, done := w.queue.running.add(ctx, job.ID, document)
	defer done()

	err := w.work(working, job.Args, job.Attempt)
	switch {
	case err == nil, Snoozed(err):
		return err
	case ctx.Err() != nil:
		return ctx.Err() // River counts a timeout as a try, and a shutdown as none
	case working.Err() != nil:
		// The cancel that interrupted it may be older than a retry, so run again rather than give up.
		return Snooze(0)
	}
	w.queue.config.Logger.Warn("a job failed", "job", job.Kind, "document", document, "try", job.Attempt, "error", err)
	return err
}

func (w *worker[T]) NextRetry(job *river.Job[T]) time.Time {
	return time.Now().Add(w.queue.config.Backoff << min(job.Attempt-1, maxDoublings))
}
