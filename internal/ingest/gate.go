package ingest

import (
	"context"
	"sync"
	"time"
)

// A gate holds back every call of the embedder, since a request for a pause is not about one batch.
type gate struct {
	mu    sync.Mutex
	opens time.Time
}

func (g *gate) closeFor(d time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if d > time.Until(g.opens) {
		g.opens = time.Now().Add(d)
	}
}

func (g *gate) wait(ctx context.Context) error {
	for {
		g.mu.Lock()
		left := time.Until(g.opens)
		g.mu.Unlock()
		if left <= 0 {
			return nil
		}
		if err := sleep(ctx, left); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
