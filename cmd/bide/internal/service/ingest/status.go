package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/queue"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// putOff has a job tried again after wait at no cost in tries, and the status say why. If the
// document has been waiting with no advance for too long, it returns failure instead.
func (p *pipeline) putOff(ctx context.Context, r run, why string, wait time.Duration, failure error) error {
	_, err := p.update(ctx, r, func(tx *store.Tx) error {
		if tx.WaitingOn != "" && time.Since(tx.UpdatedAt) > p.timing.stall {
			return failure
		}
		tx.WaitingOn = why
		return nil
	})
	if err != nil {
		return err
	}
	return queue.Snooze(wait)
}

// noteWait has the status say what holds the work up, until it next advances.
func (p *pipeline) noteWait(ctx context.Context, r run, why string) {
	p.note(ctx, r.Document, func(rec *store.Record) {
		if r.current(rec) {
			rec.WaitingOn = why
		}
	})
}

// noteSlow is noteWait for a call of the embedder that is taking long, unless more is known.
func (p *pipeline) noteSlow(ctx context.Context, r run) {
	p.note(ctx, r.Document, func(rec *store.Record) {
		if r.current(rec) && rec.WaitingOn == "" && time.Since(rec.UpdatedAt) >= p.timing.slowCall {
			rec.WaitingOn = "the embedder, which has not answered yet"
		}
	})
}

// noteAttempt has the status show that work was cut short and is being taken up again.
func (p *pipeline) noteAttempt(ctx context.Context, id string) {
	p.note(ctx, id, func(rec *store.Record) {
		if rec.Status == document.Processing {
			rec.Attempt++
			rec.UpdatedAt = store.Now()
			rec.Work.SettledAt = rec.UpdatedAt // the gap says nothing about speed
		}
	})
}

// note makes a change that only informs, so work goes on if it cannot be made.
func (p *pipeline) note(ctx context.Context, id string, change func(*store.Record)) {
	_, err := p.store.Update(ctx, id, func(tx *store.Tx) error {
		change(&tx.Record)
		return nil
	})
	if _, refused := errors.AsType[*document.Refusal](err); !refused {
		report(ctx, p.log, "update a document's status", err)
	}
}
