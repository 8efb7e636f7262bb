package ingest

import (
	"context"
	"errors"
	"log/slog"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/queue"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/files"
)

// A pipeline takes documents from queued to processed or failed.
type pipeline struct {
	store     *store.Store
	files     files.Store
	queue     *queue.Queue
	extractor Extractor
	estimator *estimator
	model     *modelSlot
	pause     pause

	workers int
	timing  timing
	log     *slog.Logger
}

// register gives the queue its workers. Each kind of job has its own, so reading and embedding
// overlap even with one worker, and an embedder that hangs does not keep a bad file from failing.
func (p *pipeline) register() {
	if p.workers > 0 {
		queue.Handle(p.queue, p.workers, settle(p, p.extract))
		queue.Handle(p.queue, p.workers, settle(p, p.embed))
		queue.Handle(p.queue, 1, settle(p, p.reembed))
	}
}

// A run is what a job belongs to: one pass of one document through the pipeline.
type run struct {
	Document string `json:"document"`
	Run      int    `json:"run"`
}

func runOf(rec *store.Record) run { return run{rec.ID, rec.Work.Run} }

func (r run) owner() run         { return r }
func (r run) DocumentID() string { return r.Document }

// current reports whether the run is still going on, given its document.
func (r run) current(rec *store.Record) bool { return rec.Work.Run == r.Run && !rec.Status.Ended() }

// errStale ends a job whose work has been done already, or is no longer wanted.
var errStale = errors.New("nothing left to do")

// update changes the run's document, unless the run is over.
func (p *pipeline) update(ctx context.Context, r run, fn func(*store.Tx) error) (store.Record, error) {
	return p.store.Update(ctx, r.Document, func(tx *store.Tx) error {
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

type runJob interface {
	queue.Job
	owner() run
}

// settle decides what each error of work means for the job and its document.
func settle[T runJob](p *pipeline, work func(context.Context, T, int) error) func(context.Context, T, int) error {
	return func(ctx context.Context, job T, try int) error {
		err := work(ctx, job, try)
		if failure, ok := errors.AsType[*document.Failure](err); ok && ctx.Err() == nil {
			_, err = p.update(ctx, job.owner(), func(tx *store.Tx) error { return fail(tx, failure) })
		}
		switch {
		case errors.Is(err, errStale), document.Refused(err, document.NotFound):
			return nil
		case storeIsDown(err):
			report(ctx, p.log, "finish a job, which will wait", err)
			return queue.Snooze(2 * p.timing.backoff) // no fault of the document's, so no try
		}
		return err
	}
}

func storeIsDown(err error) bool {
	return document.Refused(err, document.Unavailable) || document.Refused(err, document.DiskFull)
}

// persist repeats try for as long as the store is down.
func (p *pipeline) persist(ctx context.Context, try func() error) error {
	for {
		if err := try(); !storeIsDown(err) || sleep(ctx, p.timing.backoff) != nil {
			return err
		}
	}
}

// crashed is the failure of a document whose job never comes to an end.
func crashed(doing string, tries int) error {
	return document.Fail(document.Crashed, "%s this file crashed or was cut short %d times. "+
		"The server's log has the cause; check its memory, or save the file anew and upload that.", doing, tries)
}
