package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// Every replica does all of the maintenance, which is safe to do twice, so none needs to lead.

const (
	keptEvents  = 100_000
	keptTimings = 1000
	keptAnswers = 24 * time.Hour
)

func (e *Engine) every(ctx context.Context, interval time.Duration, task string, do func(context.Context) error) {
	for sleep(ctx, interval) == nil {
		limited, cancel := context.WithTimeout(ctx, time.Minute) // a store may go silent
		e.report(ctx, task, do(limited))
		cancel()
	}
}

// report logs the failure of a task that nobody is waiting for.
func (e *Engine) report(ctx context.Context, task string, err error) {
	if err != nil && ctx.Err() == nil {
		e.log.Warn("could not "+task, "error", err)
	}
}

// heartbeat keeps this process's jobs from being taken over, and takes over those of the dead.
func (e *Engine) heartbeat(ctx context.Context) error {
	if err := e.store.Renew(ctx, e.running.ids()); err != nil {
		return err
	}
	return e.rescue(ctx, e.timing.silence)
}

func (e *Engine) rescue(ctx context.Context, silence time.Duration) error {
	documents, err := e.store.Rescue(ctx, silence)
	for _, id := range documents {
		e.noteAttempt(ctx, id)
	}
	return err
}

func (e *Engine) sweep(ctx context.Context) error {
	return errors.Join(
		e.failStalled(ctx),
		e.queueOutdated(ctx),
		e.store.PruneFeed(ctx, keptEvents),
		e.store.PruneTimings(ctx, keptTimings),
		e.store.PruneAnswers(ctx, time.Now().Add(-keptAnswers)),
		e.removeOrphans(ctx, abandoned),
	)
}

// failStalled is the last guard against a document that stays in progress for ever.
func (e *Engine) failStalled(ctx context.Context) error {
	stalled, err := e.store.Stalled(ctx)
	for _, rec := range stalled {
		_, failed := e.update(ctx, runOf(&rec), func(tx *store.Tx) error {
			return fail(tx, &document.Failure{Code: document.Crashed,
				Message: "The work on this document stalled and its job is gone. Retry the document."})
		})
		if !errors.Is(failed, errStale) {
			err = errors.Join(err, failed)
		}
	}
	return err
}

// removeOrphans removes the files of deleted documents, and uploads left alone for the given time.
func (e *Engine) removeOrphans(ctx context.Context, age time.Duration) error {
	e.files.ClearSpool(age)
	orphans, err := e.store.Orphans(ctx, time.Now().Add(abandoned-age))
	if err != nil {
		return err
	}
	for _, file := range orphans {
		if err := e.removeFile(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) removeFile(ctx context.Context, file string) error {
	if err := e.files.Delete(ctx, file); err != nil {
		return err
	}
	return e.store.DropOrphan(ctx, file)
}
