package ingest

import (
	"context"
	"time"
)

// Sessions keeps the browsers that have signed in, where every replica sees them.
type Sessions interface {
	AddSession(ctx context.Context, digest string, expiry time.Time) error
	HasSession(ctx context.Context, digest string) (bool, error)
	EndSession(ctx context.Context, digest string) error
}

// Sessions returns those of the engine's store.
func (e *Engine) Sessions() Sessions { return e.store }
