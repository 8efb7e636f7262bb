package ingest

import (
	"context"
	"sync"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/queue"
)

// A pause holds back every call of the embedder, since a request for a pause is not about one batch.
type pause struct {
	mu    sync.Mutex
	until time.Time
	since time.Time // from when every call has failed; zero after one that worked
}

// succeeded notes a call that worked.
func (p *pause) succeeded() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.since = time.Time{}
}

// failingFor reports whether every call has failed for longer than d.
func (p *pause) failingFor(d time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.since.IsZero() && time.Since(p.since) > d
}

// extend notes a call that failed, and holds back the next for d.
func (p *pause) extend(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.since.IsZero() {
		p.since = time.Now()
	}
	if d > time.Until(p.until) {
		p.until = time.Now().Add(d)
	}
}

// errStillPaused puts a job back before its time runs out, which would cost it a try.
var errStillPaused = queue.Snooze(0)

func (p *pause) wait(ctx context.Context) error {
	for giveUp := time.Now().Add(queue.JobTimeout / 2); time.Now().Before(giveUp); {
		p.mu.Lock()
		left := time.Until(p.until)
		p.mu.Unlock()
		if left <= 0 {
			return nil
		}
		if err := sleep(ctx, min(left, time.Until(giveUp))); err != nil {
			return err
		}
	}
	return errStillPaused
}
