package ingest

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// Each kind of job has its own queue. Reading and embedding thus overlap even with one worker, and
// an embedder that hangs does not keep a bad file from failing.
const (
	extractQueue = "extract"
	embedQueue   = "embed"
	reembedQueue = "reembed"
)

// jobTimeout is far above the limits that extraction and embedding set themselves.
const jobTimeout = 15 * time.Minute

// A run is what a job belongs to: one pass of one document through the pipeline.
type run struct {
	Document string `json:"document"`
	Run      int    `json:"run"`
}

func runOf(rec *store.Record) run { return run{rec.ID, rec.Work.Run} }

func (r run) owner() run { return r }

// current reports whether the run is still going on, given its document.
func (r run) current(rec *store.Record) bool { return rec.Work.Run == r.Run && !rec.Status.Ended() }

// errStale ends a job whose work has been done already, or is no longer wanted.
var errStale = errors.New("nothing left to do")

// update changes the run's document, unless the run is over.
func (e *Engine) update(ctx context.Context, r run, fn func(*store.Tx) error) (store.Record, error) {
	return e.store.Update(ctx, r.Document, func(tx *store.Tx) error {
		if !r.current(&tx.Record) {
			return errStale
		}
		return fn(tx)
	})
}

// priority puts a document's early steps ahead of every other's later ones. Small files thus never
// wait for a large one, and files of a size finish in order.
func priority(step int) int {
	switch {
	case step == 0:
		return 1
	case step < 4:
		return 2
	case step < 16:
		return 3
	}
	return 4
}

func (e *Engine) startWorkers(ctx context.Context) error {
	if e.config.Workers == 0 {
		return nil
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, &worker[extractJob]{engine: e, work: e.extract})
	river.AddWorker(workers, &worker[embedJob]{engine: e, work: e.embed})
	river.AddWorker(workers, &worker[reembedJob]{engine: e, work: e.reembed})
	queue, err := river.NewClient(e.store.Driver(), &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			extractQueue: {MaxWorkers: e.config.Workers},
			embedQueue:   {MaxWorkers: e.config.Workers},
			reembedQueue: {MaxWorkers: 1},
		},
		FetchCooldown:               river.FetchCooldownMin,
		FetchPollInterval:           e.timing.poll,
		JobTimeout:                  jobTimeout,
		CompletedJobRetentionPeriod: time.Minute,
		JobStuckHandler: func(context.Context, river.JobStuckHandlerParams) river.JobStuckHandlerResult {
			return river.JobStuckHandlerResult{AddWorkerSlot: true}
		},
		Logger: slog.New(warningsOnly{e.log.Handler()}),
	})
	if err != nil {
		return err
	}
	if err := queue.Start(ctx); err != nil {
		return e.store.Explain(err)
	}
	e.queue.Store(queue)
	return nil
}

type jobArgs interface {
	river.JobArgs
	owner() run
}

// A worker runs one kind of job, and decides what each error means for the job and its document.
type worker[T jobArgs] struct {
	river.WorkerDefaults[T]
	engine *Engine
	work   func(ctx context.Context, args T, try int) error // try counts from 1
}

func (w *worker[T]) Work(ctx context.Context, job *river.Job[T]) error {
	e, r := w.engine, job.Args.owner()
	working, done := e.running.add(ctx, job.ID, r.Document)
	defer done()

	err := w.work(working, job.Args, job.Attempt)
	if failure, ok := errors.AsType[*document.Failure](err); ok && working.Err() == nil {
		_, err = e.update(ctx, r, func(tx *store.Tx) error { return fail(tx, failure) })
	}
	_, snoozed := errors.AsType[*rivertype.JobSnoozeError](err)
	switch {
	case err == nil, errors.Is(err, errStale), document.Refused(err, document.NotFound):
		return nil
	case snoozed:
		return err
	case storeIsDown(err):
		e.report(working, "finish a job, which will wait", err)
		return river.JobSnooze(2 * e.timing.backoff) // no fault of the document's, so no try
	case ctx.Err() != nil:
		return ctx.Err() // River counts a time-out as a try, and a shutdown as none
	case working.Err() != nil:
		// The news of a cancel may be older than a retry, so look again rather than give up.
		return river.JobSnooze(0)
	}
	e.log.Warn("a job failed", "job", job.Kind, "document", r.Document, "try", job.Attempt, "error", err)
	return err
}

func (w *worker[T]) NextRetry(job *river.Job[T]) time.Time {
	return time.Now().Add(w.engine.timing.backoff << min(job.Attempt-1, 8))
}

func storeIsDown(err error) bool {
	return document.Refused(err, document.Unavailable) || document.Refused(err, document.DiskFull)
}

// persist repeats try for as long as the store is down.
func (e *Engine) persist(ctx context.Context, try func() error) error {
	for {
		if err := try(); !storeIsDown(err) || sleep(ctx, e.timing.backoff) != nil {
			return err
		}
	}
}

// crashed is the failure of a document whose job never comes to an end.
func crashed(doing string, tries int) error {
	return document.Fail(document.Crashed, "%s this file crashed or was cut short %d times. "+
		"The server's log has the cause; check its memory, or save the file anew and upload that.", doing, tries)
}

// warningsOnly keeps River's running commentary out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
