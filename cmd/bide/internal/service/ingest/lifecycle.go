package ingest

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// queueUp starts a run through the pipeline. If the document or its path has a text in search, that
// stays, and the new one is hidden until it is complete.
func (e *Engine) queueUp(tx *store.Tx, kind document.EventKind) error {
	previous := tx.Work.Previous
	switch tx.Status {
	case document.Uploaded, document.Processing:
		if err := dropWork(tx); err != nil {
			return err
		}
	case document.Processed:
		if tx.ReplacedAt == nil {
			previous = &store.Previous{Reading: tx.ReadingNumber, Model: tx.Model, Document: tx.Document}
		}
	}
	rival, err := tx.HasRival()
	if err != nil {
		return err
	}
	now := store.Now()
	tx.Document = document.Document{
		ID: tx.ID, CollectionID: tx.CollectionID, Filename: tx.Filename, Size: tx.Size, SHA256: tx.SHA256,
		Path: tx.Path, Version: tx.Version, CreatedAt: tx.CreatedAt,
		Type: extract.TypeOf(tx.Filename), Status: document.Uploaded, Stage: document.Queued,
		Attempt: tx.Attempt + 1, UpdatedAt: now,
	}
	tx.Work = store.Work{Run: tx.Work.Run + 1, QueuedAt: now, Previous: previous, Hidden: rival || previous != nil}
	tx.ReadingNumber, tx.Model, tx.Waiting = tx.Work.Run, "", true
	if tx.Work.Hidden {
		if err := tx.Hide(tx.Reading()); err != nil {
			return err
		}
	}
	e.estimator.estimate(&tx.Record)
	if err := e.queue.Add(tx, extractJob{run: runOf(&tx.Record)}); err != nil {
		return err
	}
	others, err := tx.JoinQueue(kind)
	if err == nil && others >= e.config.MaxQueue {
		return &document.Refusal{Reason: document.QueueFull, RetryAfter: e.positions.nextVacancy(), Message: fmt.Sprintf(
			"The queue is full, with %d documents unfinished; send the request again shortly.", others)}
	}
	return err
}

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
	return publish(tx)
}

// publish puts the document's text in place of its previous one, and of earlier versions.
func publish(tx *store.Tx) error {
	earlier, err := tx.LockEarlier()
	if err != nil {
		return err
	}
	if tx.Work.Hidden {
		if err := tx.Reveal(tx.Reading()); err != nil {
			return err
		}
	}
	if previous := tx.Work.Previous; previous != nil {
		if err := tx.Discard(store.Reading{Document: tx.ID, Number: previous.Reading}, keepReplaced); err != nil {
			return err
		}
	}
	tx.Status, tx.Progress, tx.ProcessedAt, tx.Work.Previous = document.Processed, 1, new(tx.UpdatedAt), nil
	end(tx)
	if err := tx.AddTiming(timingOf(&tx.Record)); err != nil {
		return err
	}
	if err := tx.Announce(document.EventProcessed); err != nil {
		return err
	}
	return replace(earlier...)
}

// fail ends the run, and says so in the feed.
func fail(tx *store.Tx, failure *document.Failure) error {
	if err := abandon(tx, failure); err != nil {
		return err
	}
	if tx.Status == document.Processed {
		return tx.Announce(document.EventProcessed)
	}
	return tx.Announce(document.EventFailed)
}

const rereadFailed = "Reading it again failed, so it keeps its earlier text. "

// abandon ends the run. The document fails, unless it has a previous text to go back to.
func abandon(tx *store.Tx, failure *document.Failure) error {
	if err := dropWork(tx); err != nil {
		return err
	}
	tx.UpdatedAt = store.Now()
	end(tx)
	previous := tx.Work.Previous
	if previous == nil {
		tx.Status, tx.ErrorCode, tx.ErrorMessage, tx.ChunkCount = document.Failed, failure.Code, failure.Message, 0
		return nil
	}
	was := previous.Document
	tx.ReadingNumber, tx.Model, tx.Work.Previous = previous.Reading, previous.Model, nil
	tx.Status, tx.Progress, tx.ProcessedAt = document.Processed, 1, was.ProcessedAt
	tx.Type, tx.PageCount, tx.ChunkCount = was.Type, was.PageCount, was.ChunkCount
	tx.Warnings = slices.DeleteFunc(was.Warnings, func(w string) bool { return strings.HasPrefix(w, rereadFailed) })
	tx.Warn(rereadFailed + failure.Message)
	return nil
}

// dropWork stops the run's jobs, and takes what it has read out of search.
func dropWork(tx *store.Tx) error {
	tx.StopWork()
	if err := tx.CloseBatches(); err != nil {
		return err
	}
	return tx.Discard(tx.Reading(), 0)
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
