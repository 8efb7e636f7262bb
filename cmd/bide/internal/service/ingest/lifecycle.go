package ingest

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/queue"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// advance notes that a step has been done, and publishes the document if it was the last.
func (p *pipeline) advance(tx *store.Tx) error {
	tx.UpdatedAt, tx.WaitingOn = store.Now(), ""
	if !tx.Work.Extracted || tx.Work.Settled < tx.ChunkCount {
		p.estimator.estimate(&tx.Record)
		return nil
	}
	if model := p.model.current(); model != nil {
		if err := tx.NoteModel(model.Model()); err != nil {
			return err
		}
	}
	tx.Status, tx.Progress, tx.ProcessedAt = document.Processed, 1, new(tx.UpdatedAt)
	end(tx)
	if err := tx.AddTiming(timingOf(&tx.Record)); err != nil {
		return err
	}
	return tx.Announce(document.EventProcessed)
}

// fail ends the document and takes it out of search.
func fail(tx *store.Tx, failure *document.Failure) error {
	tx.Status, tx.ErrorCode, tx.ErrorMessage = document.Failed, failure.Code, failure.Message
	tx.UpdatedAt, tx.ChunkCount = store.Now(), 0
	end(tx)
	tx.StopWork()
	if err := tx.DropChunks(0); err != nil {
		return err
	}
	return tx.Announce(document.EventFailed)
}

func end(tx *store.Tx) {
	tx.Stage, tx.WaitingOn, tx.Waiting, tx.Remaining = document.Done, "", false, 0
}

func timingOf(rec *store.Record) document.Timing {
	t := document.Timing{Type: rec.Type, Size: rec.Size, Pages: rec.PageCount, Chunks: rec.ChunkCount,
		Total: rec.UpdatedAt.Sub(rec.Work.QueuedAt), Extracting: rec.Work.Extracting, FinishedAt: rec.UpdatedAt}
	if rec.Model != "" {
		t.Embedding = rec.Work.Embedding
	}
	if eta := rec.Work.HalfwayETA; !eta.IsZero() && t.Total > 0 {
		t.ETAError = new(math.Abs(eta.Sub(t.FinishedAt).Seconds()) / t.Total.Seconds())
	}
	return t
}

// putOff has a job tried again after wait at no cost in tries, and the status say why. If the
// document has been waiting with no advance for too long, it returns failure instead, if there is one.
func (p *pipeline) putOff(ctx context.Context, r run, why string, wait time.Duration, failure error) error {
	_, err := p.update(ctx, r, func(tx *store.Tx) error {
		if failure != nil && tx.WaitingOn != "" && time.Since(tx.UpdatedAt) > p.timing.stall {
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
