package ingest

import (
	"context"
	"slices"

	"github.com/riverqueue/river"

	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// A reembedJob gives vectors to a document that was processed with no model, or with another. The
// document stays processed whatever happens. Its run is not used.
type reembedJob struct {
	run
	Model string `json:"model"`
}

func (reembedJob) Kind() string                 { return "reembed" }
func (reembedJob) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: reembedQueue} }

// queueOutdated queues the documents that lack vectors from this process's model.
func (e *Engine) queueOutdated(ctx context.Context) error {
	model := e.model.current()
	if model == nil || e.config.Workers == 0 {
		return nil
	}
	ids, err := e.store.Outdated(ctx, model.Model(), 1000)
	if err != nil || len(ids) == 0 {
		return err
	}
	jobs := make([]river.JobArgs, len(ids))
	for i, id := range ids {
		jobs[i] = reembedJob{run{Document: id}, model.Model()}
	}
	return e.store.Enqueue(ctx, jobs...)
}

func (e *Engine) reembed(ctx context.Context, job reembedJob, _ int) error {
	model := e.model.await(ctx, e.timing.modelGrace)
	if model == nil || model.Model() != job.Model {
		return errStale // a process that has that model will queue it again
	}
	ids, err := e.store.Unembedded(ctx, job.Document, job.Model)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(ids, batchSize) {
		err := e.reembedBatch(ctx, job.Document, model, batch)
		if hint, ok := embed.RetryAfter(err); ok {
			return river.JobSnooze(hint)
		} else if err != nil {
			return err
		}
	}
	_, err = e.store.Update(ctx, job.Document, func(tx *store.Tx) error { return tx.NoteModel(job.Model) })
	return err
}

func (e *Engine) reembedBatch(ctx context.Context, id string, model embed.Embedder, batch []int64) error {
	chunks, err := e.store.Chunks(ctx, batch)
	if err != nil {
		return err
	} else if len(chunks) == 0 {
		return errStale
	}
	vectors, _, err := e.vectorsFor(ctx, model, chunks)
	if err != nil {
		return err
	}
	if err := e.prepareFor(ctx, vectors); err != nil {
		return err
	}
	_, err = e.store.Update(ctx, id, func(tx *store.Tx) error { return addVectors(tx, chunks, vectors) })
	return err
}
