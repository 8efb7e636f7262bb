package ingest

import (
	"context"
	"sync"
	"time"

	"github.com/riverqueue/river"
)

// A gate holds back every call of the embedder, since a request for a pause is not about one batch.
type gate struct {
	mu    sync.Mutex
	opens time.Time
	since time.Time // from when every call has failed; zero after one that worked
}

// pass notes a call that worked.
func (g *gate) pass() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.since = time.Time{}
}

// failingFor reports whether every call has failed for longer than d.
func (g *gate) failingFor(d time.Duration) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.since.IsZero() && time.Since(g.since) > d
}

// closeFor notes a call that failed, and holds back the next for d.
func (g *gate) closeFor(d time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.since.IsZero() {
		g.since = time.Now()
	}
	if d > time.Until(g.opens) {
		g.opens = time.Now().Add(d)
	}
}

// errStillPaused puts a job back before its time runs out, which would cost it a try.
var errStillPaused = river.JobSnooze(0)

func (g *gate) wait(ctx context.Context) error {
	for giveUp := time.Now().Add(jobTimeout / 2); time.Now().Before(giveUp); {
		g.mu.Lock()
		left := time.Until(g.opens)
		g.mu.Unlock()
		if left <= 0 {
			return nil
		}
		if err := sleep(ctx, min(left, time.Until(giveUp))); err != nil {
			return err
		}
	}
	return errStillPaused
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
