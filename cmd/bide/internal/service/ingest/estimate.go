package ingest

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const (
	learnFrom = 200 // documents
	// fade is what a batch's weight in a document's speed is multiplied by with each later batch.
	fade = 0.96
	// readingShare is the part of the progress bar that stands for reading the file.
	readingShare = 0.1
)

// speeds are what this service's history says about the next document.
type speeds struct {
	perChunk time.Duration // of embedding
	formats  map[string]format
	until    time.Time // the end of that history
}

// A format holds totals over the documents of one type.
type format struct {
	bytes, chunks float64
	extracting    time.Duration
}

// The first guesses count as one small document, so history soon outweighs them.
var (
	firstPerChunk = 30 * time.Millisecond
	firstFormat   = format{bytes: 20_000, chunks: 5, extracting: 20 * time.Millisecond}
)

func (s *speeds) format(name string) format {
	if f, ok := s.formats[name]; ok {
		return f
	}
	return firstFormat
}

// speedsOf takes the newest first.
func speedsOf(history []document.Timing) *speeds {
	s := &speeds{formats: map[string]format{}, until: time.Unix(0, 0)}
	if len(history) > 0 {
		s.until = history[0].FinishedAt
	}
	embedding, embedded := firstPerChunk, 1
	for _, t := range history {
		f := s.format(t.Type)
		s.formats[t.Type] = format{f.bytes + float64(t.Size), f.chunks + float64(t.Chunks), f.extracting + t.Extracting}
		if t.Embedding > 0 {
			embedding, embedded = embedding+t.Embedding, embedded+t.Chunks
		}
	}
	s.perChunk = embedding / time.Duration(embedded)
	return s
}

// An estimator predicts the work on a document from the service's history.
type estimator struct {
	store  *store.Store
	speeds atomic.Pointer[speeds]
}

// learn catches up with history, and returns when a document was last processed.
func (e *estimator) learn(ctx context.Context) (time.Time, error) {
	finished, err := e.store.LastFinished(ctx)
	if known := e.speeds.Load(); err != nil || known != nil && !finished.After(known.until) {
		return finished, err
	}
	history, err := e.store.Timings(ctx, learnFrom)
	if err == nil {
		e.speeds.Store(speedsOf(history))
	}
	return finished, err
}

func (e *estimator) estimate(rec *store.Record) { e.speeds.Load().estimate(rec) }

// estimate sets the progress of an unfinished document and the time that it still needs. History
// gives way to the document's own figures as they come in: first its chunks, then its speed.
func (s *speeds) estimate(rec *store.Record) {
	w := &rec.Work
	var (
		read    float64 // the share of the file
		chunks  float64 // expected in all
		reading time.Duration
	)
	switch {
	case w.Extracted:
		read, chunks = 1, float64(rec.ChunkCount)
	case w.NextPage > 1 && rec.PageCount > 0:
		read = min(float64(w.NextPage-1)/float64(rec.PageCount), 1)
		chunks, reading = float64(rec.ChunkCount)/read, scale(w.Extracting, (1-read)/read)
	default:
		f := s.format(rec.Type)
		chunks, reading = f.chunks*float64(rec.Size)/f.bytes, scale(f.extracting, float64(rec.Size)/f.bytes)
	}
	chunks = max(chunks, 1)

	perChunk := s.perChunk
	if w.RecentChunks > 0 {
		perChunk = scale(w.RecentTime, 1/w.RecentChunks)
	}
	embedding := scale(perChunk, chunks-float64(w.Settled))
	rec.Remaining = max(reading, embedding).Truncate(time.Microsecond) // they overlap

	progress := readingShare*read + (1-readingShare)*float64(w.Settled)/chunks
	rec.Progress = max(rec.Progress, min(math.Floor(progress*1000)/1000, 0.999))
	if rec.Progress >= 0.5 && w.HalfwayETA.IsZero() {
		w.HalfwayETA = rec.UpdatedAt.Add(rec.Remaining)
	}
}

// timeBatch notes that a call of the embedder for n chunks has just ended. cost is its share of
// the server's time, which makes several such calls at once.
func timeBatch(w *store.Work, n int, cost time.Duration) {
	// This document's speed goes by the clock, so it reflects all workers and all rivals.
	now := store.Now()
	w.RecentChunks = w.RecentChunks*fade + float64(n)
	w.RecentTime = scale(w.RecentTime, fade) + max(now.Sub(w.SettledAt), 0)
	w.SettledAt = now
	w.Embedding += cost
}

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }
