package bide_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bide/bide"
)

// Every test here runs in a synctest bubble, which fails if a goroutine is left behind.

var errFlaky = errors.New("flaky")

var everySecond = bide.Policy{Pace: bide.Pace{Interval: time.Second}, Jitter: -1}

// A counter is a source whose value is the number of attempts so far.
type counter struct {
	latency  time.Duration
	doneAt   int32
	attempts atomic.Int32
	inFlight atomic.Int32
	overlap  atomic.Bool
}

func (c *counter) source(string) bide.Source[int] {
	return bide.Func(func(ctx context.Context) (int, bool, error) {
		if c.inFlight.Add(1) > 1 {
			c.overlap.Store(true)
		}
		defer c.inFlight.Add(-1)
		n := c.attempts.Add(1)
		select {
		case <-time.After(c.latency):
			return int(n), n == c.doneAt, nil
		case <-ctx.Done():
			time.Sleep(time.Millisecond) // a real request takes a moment to unwind
			return 0, false, ctx.Err()
		}
	})
}

type outcome[T any] struct {
	value T
	err   error
}

// spawn runs f beside the test.
func spawn[T any](f func() (T, error)) <-chan outcome[T] {
	result := make(chan outcome[T], 1)
	go func() {
		value, err := f()
		result <- outcome[T]{value, err}
	}()
	return result
}

func (o outcome[T]) want(t *testing.T, value any, err error) {
	t.Helper()
	if any(o.value) != value || !errors.Is(o.err, err) {
		t.Errorf("got %v, %v; want %v, %v", o.value, o.err, value, err)
	}
}
