package ingest

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/chunk"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
	"github.com/bide/bide/cmd/bide/internal/service/queue"
	"github.com/bide/bide/cmd/bide/internal/service/search"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const (
	extractTries = 4
	// sliceSize is how many chunks one transaction saves, so that it holds up no other for long.
	sliceSize = 128
)

// An extractJob reads a file from a page on, for as long as its budget lasts.
type extractJob struct {
	run
	Page int `json:"page"` // 0 for the start
	Step int `json:"step"` // how many came before
}

func (extractJob) Kind() string    { return "extract" }
func (j extractJob) Priority() int { return priority(j.Step) }

// A part is what one extraction job has read.
type part struct {
	extract.Result
	chunks []document.Chunk
	took   time.Duration
	like   *store.Reading // if set, chunks that are as in this reading take its vectors
}

// due reports whether the job's part has yet to be saved.
func (j extractJob) due(w *store.Work) bool { return !w.Extracted && w.NextPage == j.Page }

func (p *pipeline) extract(ctx context.Context, job extractJob, try int) error {
	rec, err := p.update(ctx, job.run, func(tx *store.Tx) error {
		if !job.due(&tx.Work) {
			return errStale
		}
		if try > extractTries {
			return crashed("Reading", extractTries)
		}
		if tx.Status == document.Uploaded {
			tx.Status, tx.Stage, tx.UpdatedAt = document.Processing, document.Extracting, store.Now()
		}
		return nil
	})
	if err != nil {
		return err
	}
	if job.Page == 0 {
		if read, found, err := p.copyTwin(ctx, &rec); err != nil {
			return err
		} else if found {
			return p.savePart(ctx, job, read)
		}
	}
	read, err := p.readPart(ctx, job, &rec)
	if err != nil {
		return err
	}
	if read.like, err = p.predecessor(ctx, &rec); err != nil {
		return err
	}
	return p.savePart(ctx, job, read)
}

// budget is how long a job reads before it gives way to other files. The first are brief, so that
// embedding starts early, and none is so brief that fetching the file outweighs it.
func (j extractJob) budget(fetching time.Duration) time.Duration {
	return max(40*time.Millisecond<<min(j.Step, 4), 2*fetching)
}

func (p *pipeline) readPart(ctx context.Context, job extractJob, rec *store.Record) (read part, err error) {
	start := time.Now()
	path, release, err := p.files.Fetch(ctx, rec.ID)
	if errors.Is(err, fs.ErrNotExist) {
		// A store that is starting up may not know its files yet.
		return read, p.putOff(ctx, job.run, "the file store, which cannot find the file", 2*p.timing.backoff,
			document.Fail(document.Crashed, fileMissing))
	} else if err != nil {
		p.noteWait(ctx, job.run, "the file store")
		return read, err
	}
	defer release()

	read.Result, err = p.extractor.Extract(ctx, extract.Request{
		Path: path, Filename: rec.Filename, FirstPage: job.Page, Budget: job.budget(time.Since(start))})
	if err != nil {
		if _, final := errors.AsType[*document.Failure](err); !final && ctx.Err() == nil {
			p.noteAttempt(ctx, rec.ID)
		}
		return read, err
	}
	read.took = time.Since(start)

	count, limit := embed.EstimateTokens, embed.DefaultMaxTokens
	if model := p.awaitModel(ctx, job.run); model != nil {
		count, limit = model.Tokens, model.MaxTokens()
	}
	start = time.Now()
	read.chunks = chunk.Split(read.Blocks, count, limit)
	read.Blocks = nil
	read.took += time.Since(start)
	return read, nil
}

// savePart stores the chunks a slice at a time. They count once the last slice has been committed.
func (p *pipeline) savePart(ctx context.Context, job extractJob, read part) error {
	start := time.Now()
	var turn int
	for first := 0; ; first += sliceSize {
		slice := read.chunks[first:min(first+sliceSize, len(read.chunks))]
		last := first+len(slice) == len(read.chunks)
		words := make([]string, len(slice))
		for i, c := range slice {
			words[i] = search.Words(c.Content)
		}
		_, err := p.update(ctx, job.run, func(tx *store.Tx) error {
			if err := job.claim(tx, &turn); err != nil {
				return err
			}
			for i, c := range slice {
				if err := tx.AddChunk(tx.ChunkCount+first+i, c, words[i]); err != nil {
					return err
				}
			}
			if read.like != nil {
				if err := tx.CopyVectors(*read.like, tx.ChunkCount+first); err != nil {
					return err
				}
			}
			if last {
				tx.Work.Extracting += read.took + time.Since(start)
				return p.closePart(tx, job, read)
			}
			if read.NextPage == 0 {
				tx.Stage = document.Chunking
			}
			return nil
		})
		if err != nil || last {
			return err
		}
	}
}

// claim keeps apart two runs of one job, as there are when a worker is wrongly taken for dead. The
// latest to begin saving goes on. turn is the run's own, and 0 until its first slice.
func (j extractJob) claim(tx *store.Tx, turn *int) error {
	switch {
	case !j.due(&tx.Work):
		return errStale
	case *turn == 0:
		tx.Work.Turn++
		*turn = tx.Work.Turn
		return tx.DropChunks(tx.ChunkCount) // any that another run has left
	case *turn != tx.Work.Turn:
		// The runs share a row in the queue. Completing it would leave the other with no job, and
		// coming back sooner could overtake it in turn.
		return queue.Snooze(queue.JobTimeout)
	}
	return nil
}

// closePart counts a part's chunks in, and queues what follows from them.
func (p *pipeline) closePart(tx *store.Tx, job extractJob, read part) error {
	var next []queue.Job
	end := tx.ChunkCount + len(read.chunks)
	for first := tx.ChunkCount; first < end; first += batchSize {
		batch := embedJob{run: job.run, First: first, End: min(first+batchSize, end)}
		if read.like != nil {
			if n, err := tx.CountVectors(batch.First, batch.End); err != nil {
				return err
			} else if n == batch.End-batch.First {
				tx.Work.Settled += n
				continue
			}
		}
		if err := tx.OpenBatch(first); err != nil {
			return err
		}
		next = append(next, batch)
	}
	tx.Type, tx.PageCount, tx.ChunkCount = read.Type, read.Pages, end
	tx.Work.NextPage = read.NextPage
	tx.Work.Skipped = append(tx.Work.Skipped, read.Skipped...)
	tx.Work.Gaps = extract.Gaps(tx.Work.Gaps).Then(read.Gaps)
	tx.Warn(read.Warnings...)

	if read.NextPage != 0 {
		next = append(next, extractJob{run: job.run, Page: read.NextPage, Step: job.Step + 1})
	} else {
		warnings, err := extract.Verdict(tx.ChunkCount > 0, tx.Work.Skipped, tx.Work.Gaps)
		if failure, ok := errors.AsType[*document.Failure](err); ok {
			return fail(tx, failure)
		} else if err != nil {
			return err
		}
		tx.Warn(warnings...)
		tx.Work.Extracted, tx.Stage = true, document.Embedding
	}
	if err := p.queue.Add(tx, next...); err != nil {
		return err
	}
	return p.advance(tx)
}
