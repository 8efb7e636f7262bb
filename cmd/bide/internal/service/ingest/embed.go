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

	// embedTries is how often a batch may fail just after the embedder has worked for another. That
	// takes some minutes, which an endpoint that only fails now and then does not last.
	embedTries = 15

	// outageAfter is how many calls must fail in a row before every waiting document says so.
	outageAfter = 3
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
			return p.embedderFailed(ctx, job.run, try, err)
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
	chunks, err := p.store.Batch(ctx, rec.Reading(), job.First, job.End)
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
	took = time.Since(start)
	if ctx.Err() != nil && err != nil {
		return nil, 0, err
	} else if err != nil {
		return nil, 0, p.noteFailedCall(ctx, err)
	}
	if p.pause.succeeded() {
		report(ctx, p.log, "note the end of an outage", p.store.NoteEmbedderWait(ctx, ""))
	}
	for _, v := range values {
		vectors = append(vectors, store.Vector{Model: model.Model(), Values: v})
	}
	return vectors, took, nil
}

// An outage is an error of the embedder that says nothing about the batch it was given.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// noteFailedCall pauses the embedder, and returns err as an [outage] unless the batch may be to blame.
func (p *pipeline) noteFailedCall(ctx context.Context, err error) error {
	hint, hinted := embed.RetryAfter(err)
	if embed.Permanent(err) {
		p.pause.extend(p.timing.backoff / 10) // a long queue must not run at it at full speed
		return err
	}
	inARow, afterSuccess := p.pause.failed(hint, p.timing.backoff)
	if inARow >= outageAfter {
		report(ctx, p.log, "note an outage", p.store.NoteEmbedderWait(ctx, anotherTry(err)))
	}
	if hinted || !afterSuccess {
		return outage{err}
	}
	return err
}

func anotherTry(err error) string {
	if _, hinted := embed.RetryAfter(err); hinted {
		return "the embedding endpoint, which asked for a pause"
	}
	return "another try, since " + err.Error()
}

// embedderFailed decides between waiting, trying again and failing the document.
func (p *pipeline) embedderFailed(ctx context.Context, r run, try int, err error) error {
	if ctx.Err() != nil || errors.Is(err, errStillPaused) {
		return err
	}
	_, down := errors.AsType[outage](err)
	if !down && (embed.Permanent(err) || try >= embedTries) {
		return document.Fail(document.Embedder, "Embedding failed: %v. Once that is mended, retry the document.", err)
	}
	p.noteWait(ctx, r, anotherTry(err))
	if down {
		return errStillPaused
	}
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
