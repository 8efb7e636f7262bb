package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const (
	// batchSize is in chunks: about half a second of the default model on two cores. It is the most
	// that a crash can cost a worker, and that a small file has to wait for.
	batchSize = 16

	// A batch fails after a minute's worth of tries, with the back-off, or after fewer slow ones.
	embedTries   = 7
	embedTimeout = 150 * time.Second // for all of them together
)

// An embedJob gives vectors to a batch: the chunks from First up to End.
type embedJob struct {
	run
	First int `json:"first"`
	End   int `json:"end"`
}

func (embedJob) Kind() string    { return "embed" }
func (j embedJob) Priority() int { return priority((j.First + batchSize - 1) / batchSize) }

func (p *pipeline) embed(ctx context.Context, job embedJob, try int) error {
	chunks, err := p.beginBatch(ctx, job)
	if err != nil {
		return err
	}
	if try > embedTries {
		return crashed("Embedding", embedTries)
	}
	var (
		vectors []store.Vector // stay nil with no model
		took    time.Duration
	)
	if model := p.awaitModel(ctx, job.run); model != nil {
		slow := time.AfterFunc(p.timing.slowCall, func() { p.noteSlow(ctx, job.run) })
		vectors, took, err = p.vectorsFor(ctx, model, chunks)
		slow.Stop()
		if err != nil {
			return p.embedderFailed(ctx, job.run, try, took, err)
		}
	}
	// These vectors have been paid for, so they outlast an outage of the store.
	return p.persist(ctx, func() error {
		if err := p.prepareFor(ctx, vectors); err != nil {
			return err
		}
		_, err := p.update(ctx, job.run, func(tx *store.Tx) error {
			if open, err := tx.CloseBatch(job.First); err != nil {
				return err
			} else if !open {
				return errStale
			}
			if err := addVectors(tx, chunks, vectors); err != nil {
				return err
			}
			timeBatch(&tx.Work, len(chunks), took/time.Duration(p.workers))
			tx.Work.Settled += len(chunks)
			return p.advance(tx)
		})
		return err
	})
}

// beginBatch returns the batch's chunks. A document's first batch ends its wait in the queue.
func (p *pipeline) beginBatch(ctx context.Context, job embedJob) ([]store.Chunk, error) {
	rec, err := p.store.Get(ctx, job.Document)
	if err != nil {
		return nil, err
	}
	chunks, err := p.store.Batch(ctx, job.Document, job.First, job.End)
	if err != nil {
		return nil, err
	}
	if !job.current(&rec) || len(chunks) == 0 {
		return nil, errStale
	}
	if rec.Waiting {
		_, err = p.update(ctx, job.run, func(tx *store.Tx) error {
			if tx.Waiting {
				tx.Waiting, tx.UpdatedAt = false, store.Now()
				tx.Work.SettledAt = tx.UpdatedAt
			}
			return nil
		})
	}
	return chunks, err
}

// vectorsFor makes one call of the embedder, once it wants to be called.
func (p *pipeline) vectorsFor(
	ctx context.Context, model embed.Embedder, chunks []store.Chunk,
) (vectors []store.Vector, took time.Duration, err error) {
	if err := p.pause.wait(ctx); err != nil {
		return nil, 0, err
	}
	texts := make([]string, len(chunks))
	for i, c := range chunks {
		texts[i] = c.Content
	}
	start := time.Now()
	values, err := model.Embed(ctx, texts)
	if err == nil {
		p.pause.succeeded()
	} else if ctx.Err() == nil {
		// Even with no hint, a long queue must not run at a failing endpoint at full speed.
		hint, _ := embed.RetryAfter(err)
		p.pause.extend(max(hint, p.timing.backoff/10))
	}
	for _, v := range values {
		vectors = append(vectors, store.Vector{Model: model.Model(), Values: v})
	}
	return vectors, time.Since(start), err
}

// embedderFailed decides between waiting, trying again and failing the document.
func (p *pipeline) embedderFailed(ctx context.Context, r run, try int, took time.Duration, err error) error {
	if ctx.Err() != nil || errors.Is(err, errStillPaused) {
		return err
	}
	failure := document.Fail(document.Embedder, "Embedding failed: %v. Once that is mended, retry the document.", err)
	if hint, ok := embed.RetryAfter(err); ok {
		if !p.pause.failingFor(p.timing.stall) {
			failure = nil // however long the document has waited, it was for its turn
		}
		return p.putOff(ctx, r, "the embedding endpoint, which asked for a pause", hint, failure)
	}
	if embed.Permanent(err) || try >= embedTries || time.Duration(try)*took > embedTimeout {
		return failure
	}
	p.noteWait(ctx, r, "another try, since "+err.Error())
	return err
}

func (p *pipeline) prepareFor(ctx context.Context, vectors []store.Vector) error {
	if len(vectors) == 0 {
		return nil
	}
	return p.store.PrepareVectors(ctx, vectors[0])
}

func addVectors(tx *store.Tx, chunks []store.Chunk, vectors []store.Vector) error {
	for i, v := range vectors {
		if err := tx.AddVector(chunks[i].ID, v); err != nil {
			return err
		}
	}
	return nil
}
