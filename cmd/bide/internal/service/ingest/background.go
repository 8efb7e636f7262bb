package ingest

import (
	"context"
	"log/slog"
	"time"
)

// A signal tells one goroutine that there is something to do. Raising it twice is like raising it once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) wait(ctx context.Context) error {
	select {
	case <-s:
		return nil
	case <-ctx.Done():
		return ctx.Err()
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

// report logs the failure of a task that nobody is waiting for.
func report(ctx context.Context, log *slog.Logger, task string, err error) {
	if err != nil && ctx.Err() == nil {
		log.Warn("could not "+task, "error", err)
	}
}
