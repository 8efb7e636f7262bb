package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/queue"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// A reembedJob gives vectors to a document that was processed with no model, or with another. The
// document stays processed whatever happens. Its run is not used.
type reembedJob struct {
	run
	Model string `json:"model"`
}

func (reembedJob) Kind() string  { return "reembed" }
func (reembedJob) Priority() int { return 1 }

// reembedAtOnce is the most documents that one call of queueOutdated queues.
const reembedAtOnce = 1000

// queueOutdated queues the documents that lack vectors from this process's model, and have no job.
func (p *pipeline) queueOutdated(ctx context.Context) error {
	model := p.model.current()
	if model == nil || p.workers == 0 {
		return nil
	}
	busy, err := p.queue.Documents(ctx)
	if err != nil {
		return err
	}
	ids, err := p.store.Outdated(ctx, model.Model(), len(busy)+reembedAtOnce)
	if err != nil {
		return err
	}
	var jobs []queue.Job
	for _, id := range ids {
		if !busy[id] && len(jobs) < reembedAtOnce {
			jobs = append(jobs, reembedJob{run{Document: id}, model.Model()})
		}
	}
	if len(jobs) == 0 {
		return nil
	}
	return p.store.Transact(ctx, func(tx *store.Tx) error { return p.queue.Add(tx, jobs...) })
}

func (p *pipeline) reembed(ctx context.Context, job reembedJob, _ int) error {
	model := p.model.await(ctx, p.timing.modelGrace)
	if model == nil || model.Model() != job.Model {
		return errStale // a process that has that model will queue it again
	}
	ids, err := p.store.Unembedded(ctx, job.Document, job.Model)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(ids, batchSize) {
		err := p.reembedBatch(ctx, job.Document, model, batch)
		if _, down := errors.AsType[outage](err); down {
			return errStillPaused
		} else if err != nil {
			return err
		}
	}
	_, err = p.store.Update(ctx, job.Document, func(tx *store.Tx) error { return tx.NoteModel(job.Model) })
	return err
}

func (p *pipeline) reembedBatch(ctx context.Context, id string, model embed.Embedder, batch []int64) error {
	chunks, err := p.store.Chunks(ctx, batch)
	if err != nil {
		return err
	} else if len(chunks) == 0 {
		return errStale
	}
	vectors, _, err := p.vectorsFor(ctx, model, chunks)
	if err != nil {
		return err
	}
	if err := p.prepareFor(ctx, vectors); err != nil {
		return err
	}
	_, err = p.store.Update(ctx, id, func(tx *store.Tx) error { return addVectors(tx, chunks, vectors) })
	return err
}
