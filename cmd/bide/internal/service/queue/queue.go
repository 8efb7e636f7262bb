// Package queue runs the service's jobs with River, in the store's database, so that a job commits
// with the change that calls for it. All SQL on River's tables is here.
package queue

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const (
	// JobTimeout is far above the limits that extraction and embedding set themselves.
	JobTimeout = 15 * time.Minute
	// cancelGrace is how long Stop waits for jobs that it has interrupted.
	cancelGrace = 5 * time.Second
)

// A Job is a step of work on one document. Its JSON names the document in the member "document".
// Each kind has a queue of its own, under the same name.
type Job interface {
	Kind() string
	DocumentID() string
	Priority() int // from 1, which goes first, to 4
}

// A Config holds a queue's waits.
type Config struct {
	Backoff time.Duration // before a job's second try; it doubles with each
	Poll    time.Duration // between checks for jobs whose time to be tried again has come
	Logger  *slog.Logger
}

// A Queue adds jobs, and works those kinds for which [Handle] has been called.
type Queue struct {
	config   Config
	backend  store.Backend
	listener *listener
	inserter *river.Client[*sql.Tx]

	workers *river.Workers
	queues  map[string]river.QueueConfig
	client  atomic.Pointer[river.Client[*sql.Tx]] // nil until it has started
	running runningJobs
}

// New returns the queue in backend's database.
func New(backend store.Backend, c Config) (_ *Queue, err error) {
	q := &Queue{config: c, backend: backend, listener: newListener(),
		workers: river.NewWorkers(), queues: map[string]river.QueueConfig{}}
	q.inserter, err = river.NewClient(q.driver(), &river.Config{Logger: slog.New(slog.DiscardHandler)})
	return q, err
}

// Add adds jobs, which become visible with the rest of the transaction.
func (q *Queue) Add(tx *store.Tx, jobs ...Job) error {
	if len(jobs) == 0 {
		return nil
	}
	params := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		params[i].Args, params[i].InsertOpts = job, &river.InsertOpts{Queue: job.Kind(), Priority: job.Priority()}
		tx.NoteJob(job.Kind())
	}
	ctx, sqlTx := tx.SQL()
	_, err := q.inserter.InsertManyTx(ctx, sqlTx, params)
	return q.backend.Explain(err)
}

// Changed wakes the workers that have new jobs, and interrupts the jobs that are no longer wanted.
func (q *Queue) Changed(c store.Change) {
	q.listener.notify(c.Queues)
	for _, document := range c.Stopped {
		q.running.interrupt(document)
	}
}

// Start starts the workers, if there are any. It may be called again after an error.
func (q *Queue) Start(ctx context.Context) error {
	if len(q.queues) == 0 {
		return nil
	}
	client, err := river.NewClient(q.driver(), &river.Config{
		Workers:                     q.workers,
		Queues:                      q.queues,
		FetchCooldown:               river.FetchCooldownMin,
		FetchPollInterval:           q.config.Poll,
		JobTimeout:                  JobTimeout,
		CompletedJobRetentionPeriod: time.Minute,
		JobStuckHandler: func(context.Context, river.JobStuckHandlerParams) river.JobStuckHandlerResult {
			return river.JobStuckHandlerResult{AddWorkerSlot: true}
		},
		Logger: slog.New(warningsOnly{q.config.Logger.Handler()}),
	})
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return q.backend.Explain(err)
	}
	q.client.Store(client)
	return nil
}

// Stop lets running jobs finish until ctx ends, and then interrupts them, which costs them no try.
func (q *Queue) Stop(ctx context.Context) error {
	client := q.client.Load()
	if client == nil || client.Stop(ctx) == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelGrace)
	defer cancel()
	return client.StopAndCancel(ctx)
}

// Snooze is the error with which a job asks to run again after d, at no cost in tries.
func Snooze(d time.Duration) error { return river.JobSnooze(d) }

// Snoozed reports whether err comes from [Snooze].
func Snoozed(err error) bool { return errors.Is(err, &river.JobSnoozeError{}) }

// warningsOnly keeps River's running commentary out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
