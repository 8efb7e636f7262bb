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

func newModelSlot(grace time.Duration) *modelSlot {
	m := &modelSlot{tried: make(chan struct{}), graceEnd: time.Now().Add(grace)}
	m.endTry = sync.OnceFunc(func() { close(m.tried) })
	return m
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
func (p *pipeline) awaitModel(ctx context.Context, r run) embed.Embedder {
	slow := time.AfterFunc(p.timing.backoff, func() { p.noteWait(ctx, r, "the embedding model, which is loading") })
	defer slow.Stop()
	return p.model.await(ctx, p.timing.modelGrace)
}

// loadModel tries until it has the embedder, and then has it catch up on the documents it missed.
func (p *pipeline) loadModel(ctx context.Context, load func(context.Context) (embed.Embedder, error)) {
	defer p.model.endTry()
	if load == nil {
		return
	}
	for try := 0; ; try++ {
		model, err := load(ctx)
		if err == nil {
			p.adopt(ctx, model)
			return
		}
		if ctx.Err() != nil {
			return
		}
		p.model.endTry()
		wait := p.timing.modelRetry << min(try, 4)
		p.log.Warn("no embedding model, so search is by keywords only for now", "error", err, "next_try_in", wait)
		if sleep(ctx, wait) != nil {
			return
		}
	}
}

func (p *pipeline) adopt(ctx context.Context, model embed.Embedder) {
	publish := func() {
		p.model.embedder.Store(&model)
		p.model.endTry()
	}
	if p.workers == 0 { // only those who embed documents decide which model these should have
		publish()
		return
	}
	report(ctx, p.log, "note the model", p.persist(ctx, func() error {
		defer publish()
		return p.store.SetModel(ctx, model.Model())
	}))
	report(ctx, p.log, "queue documents for embedding", p.queueOutdated(ctx))
}
