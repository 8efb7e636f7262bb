package ingest

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/embed"
)

// A modelSlot holds the embedder, which may come late or never.
type modelSlot struct {
	embedder atomic.Pointer[embed.Embedder]
	tried    chan struct{} // closed once the first try at loading is over
	endTry   func()
	graceEnd time.Time // after this, nobody waits for that
}

func (m *modelSlot) init(grace time.Duration) {
	m.tried, m.graceEnd = make(chan struct{}), time.Now().Add(grace)
	m.endTry = sync.OnceFunc(func() { close(m.tried) })
}

// current returns the embedder, or nil.
func (m *modelSlot) current() embed.Embedder {
	if p := m.embedder.Load(); p != nil {
		return *p
	}
	return nil
}

// await is current, but waits up to patience for a model that is loading just after the start.
func (m *modelSlot) await(ctx context.Context, patience time.Duration) embed.Embedder {
	select {
	case <-m.tried:
	case <-time.After(min(patience, time.Until(m.graceEnd))):
	case <-ctx.Done():
	}
	return m.current()
}

// awaitModel returns the embedder or nil, and has the document say so if that takes a while.
func (e *Engine) awaitModel(ctx context.Context, r run) embed.Embedder {
	slow := time.AfterFunc(e.timing.backoff, func() { e.noteWait(ctx, r, "the embedding model, which is loading") })
	defer slow.Stop()
	return e.model.await(ctx, e.timing.modelGrace)
}

// loadModel tries until it has the embedder, and then has it catch up on the documents it missed.
func (e *Engine) loadModel(ctx context.Context) {
	defer e.model.endTry()
	if e.config.LoadEmbedder == nil {
		return
	}
	for try := 0; ; try++ {
		model, err := e.config.LoadEmbedder(ctx)
		if err == nil {
			e.adopt(ctx, model)
			return
		}
		if ctx.Err() != nil {
			return
		}
		e.model.endTry()
		wait := e.timing.modelRetry << min(try, 4)
		e.log.Warn("no embedding model, so search is by keywords only for now", "error", err, "next_try_in", wait)
		if sleep(ctx, wait) != nil {
			return
		}
	}
}

func (e *Engine) adopt(ctx context.Context, model embed.Embedder) {
	publish := func() {
		e.model.embedder.Store(&model)
		e.model.endTry()
	}
	if e.config.Workers == 0 { // only those who embed documents decide which model these should have
		publish()
		return
	}
	e.report(ctx, "note the model", e.persist(ctx, func() error {
		defer publish()
		return e.store.SetModel(ctx, model.Model())
	}))
	e.report(ctx, "queue documents for embedding", e.queueOutdated(ctx))
}
