package ingest

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// shortJob is how much of each document's work goes ahead of a small one behind it; see [priority].
const shortJob = 2 * time.Second

// A line knows the place of each document that waits for its turn. Every step at the front moves
// all of them, so places are worked out together, now and then, and are not stored.
type line struct {
	moved   chan struct{}
	vacancy atomic.Int64 // the time for which a document holds a place, on average

	mu sync.Mutex
	tally
}

// A tally goes down the line, adding up what is ahead of the next document.
type tally struct {
	places      map[string]place
	ticket      int64 // the last one counted
	documents   int
	all, urgent time.Duration // their work, and the part of it that a short job must wait for
	advanced    time.Time     // when any of that last advanced
}

type place struct {
	ticket   int64
	position int
	start    time.Time // when the document's own work is expected to begin
}

func (t *tally) count(entries []store.Entry) {
	if t.places == nil {
		t.places = map[string]place{}
	}
	for _, e := range entries {
		if e.Waiting {
			wait := t.all
			if e.Remaining <= shortJob {
				wait = t.urgent
			}
			t.places[e.ID] = place{e.Ticket, len(t.places) + 1, t.advanced.Add(wait)}
			t.urgent += min(e.Remaining, shortJob)
		}
		t.ticket, t.documents, t.all = e.Ticket, t.documents+1, t.all+e.Remaining
		if e.UpdatedAt.After(t.advanced) && (e.Status == document.Processing || t.documents == 1) {
			t.advanced = e.UpdatedAt
		}
	}
}

// placed returns a document as clients see it, with its place in the line.
func (e *Engine) placed(ctx context.Context, rec *store.Record) document.Document {
	doc := rec.Public()
	if !rec.Waiting {
		return doc
	}
	l := &e.line
	l.mu.Lock()
	defer l.mu.Unlock()
	if rec.Ticket > l.ticket {
		// A newcomer. If this fails, the document lacks its place until the next recount.
		entries, _ := e.store.Unfinished(ctx, l.ticket)
		l.count(entries)
	}
	p := l.places[rec.ID]
	switch {
	case p.ticket != rec.Ticket: // it has left the line since it was read
		p.position = 1
	case p.start.After(doc.UpdatedAt):
		doc.ExpectedAt = new(p.start.Add(rec.Remaining))
	}
	if p.position > 1 || doc.Status == document.Uploaded {
		doc.QueuePosition = p.position
	}
	return doc
}

// touch asks for a recount.
func (l *line) touch() {
	select {
	case l.moved <- struct{}{}:
	default:
	}
}

// nextVacancy is the hint for an upload that found the queue full.
func (l *line) nextVacancy() time.Duration {
	return min(max(time.Duration(l.vacancy.Load()), time.Second), 30*time.Second)
}

// followLine recounts the line after each change, and reports the documents that have moved. It
// rests longer the longer the line is, so that this and the polls it causes take a constant share
// of the server.
func (e *Engine) followLine(ctx context.Context) {
	for {
		select {
		case <-e.line.moved:
		case <-ctx.Done():
			return
		}
		moved, length, err := e.recount(ctx)
		rest := 20*time.Millisecond + time.Duration(length)*time.Millisecond
		if err != nil {
			e.line.touch()
			rest = e.timing.backoff
		}
		if len(moved) > 0 {
			e.config.OnChange(Change{IDs: moved})
		}
		if sleep(ctx, rest) != nil {
			return
		}
	}
}

func (e *Engine) recount(ctx context.Context) (moved []string, length int, err error) {
	finished, err := e.store.LastFinished(ctx)
	if err != nil {
		return nil, 0, err
	}
	if finished.After(e.speeds.Load().until) {
		if err := e.learn(ctx); err != nil {
			return nil, 0, err
		}
	}
	l := &e.line
	l.mu.Lock()
	defer l.mu.Unlock()
	entries, err := e.store.Unfinished(ctx, 0)
	if err != nil {
		return nil, 0, err
	}
	before := l.places
	l.tally = tally{advanced: finished}
	l.count(entries)
	for id, p := range l.places {
		if old := before[id]; p.position != old.position || !p.start.Equal(old.start) {
			moved = append(moved, id)
		}
	}
	l.vacancy.Store(int64(l.all) / int64(max(l.documents, 1)))
	return moved, l.documents, nil
}
