package ingest

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/queue"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/files"
)

const (
	keptEvents  = 100_000
	keptTimings = 1000
	keptAnswers = 24 * time.Hour
)

// maintenance rescues lost work and removes what is no longer needed. Every replica does all of it,
// which is safe, so none needs to lead.
type maintenance struct {
	store    *store.Store
	files    files.Store
	queue    *queue.Queue
	pipeline *pipeline
	deleted  signal
	timing   timing
	log      *slog.Logger
}

// run returns when ctx ends.
func (m *maintenance) run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { m.every(ctx, m.timing.heartbeat, "renew jobs", m.heartbeat) })
	loops.Go(func() { m.every(ctx, m.timing.sweep, "tidy up", m.sweep) })
	loops.Go(func() { m.clearAway(ctx) })
	loops.Wait()
}

// recover takes up what a process that is known to have ended left behind.
func (m *maintenance) recover(ctx context.Context) error {
	return errors.Join(m.rescue(ctx, -time.Hour), m.removeOrphans(ctx, 0))
}

func (m *maintenance) every(ctx context.Context, interval time.Duration, task string, do func(context.Context) error) {
	for sleep(ctx, interval) == nil {
		limited, cancel := context.WithTimeout(ctx, time.Minute) // a store may go silent
		report(ctx, m.log, task, do(limited))
		cancel()
	}
}

// heartbeat keeps this process's jobs from being taken over, and takes over those of the dead.
func (m *maintenance) heartbeat(ctx context.Context) error {
	if err := m.queue.Renew(ctx); err != nil {
		return err
	}
	return m.rescue(ctx, m.timing.silence)
}

func (m *maintenance) rescue(ctx context.Context, silence time.Duration) error {
	documents, err := m.queue.Rescue(ctx, silence)
	for _, id := range documents {
		m.pipeline.noteAttempt(ctx, id)
	}
	return err
}

func (m *maintenance) sweep(ctx context.Context) error {
	return errors.Join(
		m.failStalled(ctx),
		m.pipeline.queueOutdated(ctx),
		m.store.PruneFeed(ctx, keptEvents),
		m.store.PruneTimings(ctx, keptTimings),
		m.store.PruneAnswers(ctx, time.Now().Add(-keptAnswers)),
	)
}

// failStalled is the last guard against a document that stays in progress for ever.
func (m *maintenance) failStalled(ctx context.Context) error {
	// The documents are read first. Each job adds the next before it ends, so one that has no job
	// afterwards has lost it, unless it has ended or been queued anew, with another ticket.
	unfinished, err := m.store.Unfinished(ctx, 0)
	if err != nil || len(unfinished) == 0 {
		return err
	}
	busy, err := m.queue.Documents(ctx)
	if err != nil {
		return err
	}
	for _, entry := range unfinished {
		if busy[entry.ID] {
			continue
		}
		_, err := m.store.Update(ctx, entry.ID, func(tx *store.Tx) error {
			if tx.Status.Ended() || tx.Ticket != entry.Ticket {
				return nil
			}
			return fail(tx, &document.Failure{Code: document.Crashed,
				Message: "The work on this document stalled and its job is gone. Retry the document."})
		})
		if err != nil && !document.Refused(err, document.NotFound) {
			return err
		}
	}
	return nil
}
