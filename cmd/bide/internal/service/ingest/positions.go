package ingest

import (
	"context"
	"sync"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// shortJob is how much of each document's work goes ahead of a small one behind it; see [priority].
const shortJob = 2 * time.Second

// recountRest is the pause after counting an empty queue. Each document adds a millisecond, so that
// counting, and the polls that it causes, take a constant share of the server.
const recountRest = 20 * time.Millisecond

// positions knows the queue position of each document that waits for its turn. Every step at the
// front moves all of them, so they are worked out together, now and then, and are not stored.
type positions struct {
	store     *store.Store
	estimator *estimator
	stale     signal

	mu    sync.Mutex
	tally tally
}

// A tally goes down the queue, adding up what is ahead of the next document.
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

// count adds those of the entries that it has not counted yet.
func (t *tally) count(entries []store.Entry) {
	if t.places == nil {
		t.places = map[string]place{}
	}
	for _, e := range entries {
		if e.Ticket <= t.ticket {
			continue
		}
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

// show returns a document as clients see it, with its queue position.
func (p *positions) show(ctx context.Context, rec *store.Record) document.Document {
	doc := rec.Public()
	if !rec.Waiting {
		return doc
	}
	at := p.find(ctx, rec)
	switch {
	case at.ticket != rec.Ticket: // its turn has come since it was read
		at.position = 1
	case at.start.After(doc.UpdatedAt):
		doc.ExpectedAt = new(at.start.Add(rec.Remaining))
	}
	if at.position > 1 || doc.Status == document.Uploaded {
		doc.QueuePosition = at.position
	}
	return doc
}

// find counts on as far as a newcomer. If that fails, it lacks its place until the next recount.
func (p *positions) find(ctx context.Context, rec *store.Record) place {
	at, counted := p.extend(rec.ID, 0, nil)
	for rec.Ticket > counted {
		after := counted
		entries, _ := p.store.Unfinished(ctx, after)
		if at, counted = p.extend(rec.ID, after, entries); counted >= after {
			break
		}
	}
	return at
}

// extend counts the entries that follow a ticket, unless a recount has left the tally short of that
// ticket meanwhile. It returns a document's place, and the last ticket counted.
func (p *positions) extend(id string, after int64, entries []store.Entry) (place, int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tally.ticket >= after {
		p.tally.count(entries)
	}
	return p.tally.places[id], p.tally.ticket
}

// nextVacancy is the hint for an upload that found the queue full: a document's mean time in it.
func (p *positions) nextVacancy() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return min(max(p.tally.all/time.Duration(max(p.tally.documents, 1)), time.Second), 30*time.Second)
}

// follow recounts whenever the positions are stale, and reports the documents that have moved.
func (p *positions) follow(ctx context.Context, backoff time.Duration, onMove func(moved []string)) {
	for p.stale.wait(ctx) == nil {
		moved, length, err := p.recount(ctx)
		rest := recountRest + time.Duration(length)*time.Millisecond
		if err != nil {
			p.stale.raise()
			rest = backoff
		}
		if len(moved) > 0 {
			onMove(moved)
		}
		if sleep(ctx, rest) != nil {
			return
		}
	}
}

func (p *positions) recount(ctx context.Context) (moved []string, length int, err error) {
	finished, err := p.estimator.learn(ctx)
	if err != nil {
		return nil, 0, err
	}
	entries, err := p.store.Unfinished(ctx, 0)
	if err != nil {
		return nil, 0, err
	}
	fresh := tally{advanced: finished}
	fresh.count(entries)

	p.mu.Lock()
	defer p.mu.Unlock()
	for id, at := range fresh.places {
		if old := p.tally.places[id]; at.position != old.position || !at.start.Equal(old.start) {
			moved = append(moved, id)
		}
	}
	p.tally = fresh
	return moved, fresh.documents, nil
}
