package bide

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"
)

// Poll looks until the source is done, and returns its final value. With an error it returns the
// last value that it saw; see [ErrStillRunning] and its neighbours for the endings.
func Poll[T any](ctx context.Context, src Source[T], p Policy) (T, error) {
	var value T
	err := run(ctx, src, Schedule{Policy: p}, func(r Reading[T]) bool {
		value = r.Value
		return true
	})
	return value, err
}

// Watch yields the first reading and each one that differs from the last, until the source is done
// or the caller leaves the loop. An error is yielded once, last, beside the last reading. Passing
// failures are not yielded; [Policy.Observe] sees them.
func Watch[T any](ctx context.Context, src Source[T], p Policy) iter.Seq2[Reading[T], error] {
	return readings(func(emit func(Reading[T]) bool) error {
		return run(ctx, src, Schedule{Policy: p, Watching: true}, emit)
	})
}

// readings turns a loop into an iterator. The loop must return nil once emit has returned false.
func readings[T any](loop func(emit func(Reading[T]) bool) error) iter.Seq2[Reading[T], error] {
	return func(yield func(Reading[T], error) bool) {
		var last Reading[T]
		err := loop(func(r Reading[T]) bool {
			last = r
			return yield(r, nil)
		})
		if err != nil {
			yield(last, err)
		}
	}
}

// run is the loop. It passes news to emit, and returns nil if the source is done or emit says stop.
func run[T any](ctx context.Context, src Source[T], s Schedule, emit func(Reading[T]) bool) error {
	start := time.Now()
	if deadline, ok := ctx.Deadline(); ok {
		s.Deadline = deadline.Sub(start)
	}
	var (
		last    latest[T]
		failure error
	)
	for ctx.Err() == nil {
		q := Query{Version: last.Version, Hold: s.Hold(time.Since(start))}
		reading, a := attempt(ctx, src, q, s.policy().RequestTimeout)
		if a.Err != nil && ctx.Err() != nil {
			break // the look was cut short from outside, and says nothing of the source
		}
		a.Elapsed, a.Changed = time.Since(start), last.update(reading)
		a, giveUp := s.Next(a)
		failure = a.Err
		if last.Done || giveUp != nil {
			a.Wait = 0
		}
		s.Policy.observe(a)
		if a.Changed && (!emit(reading) || reading.Done) {
			return nil
		}
		if giveUp != nil {
			return giveUp
		}
		sleep(ctx, a.Elapsed+a.Wait-time.Since(start)) // the caller's own time counts towards the gap
	}
	return interruption(ctx, failure)
}

// look calls the source once. If that fails, the reading is Unchanged.
func look[T any](ctx context.Context, src Source[T], q Query, timeout time.Duration) (Reading[T], Attempt) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, max(q.Hold, 0)+timeout, errNoAnswer)
		defer cancel()
	}
	start := time.Now()
	r, err := src(ctx, q)
	if err != nil {
		r = Reading[T]{Unchanged: true, After: r.After}
	}
	return r, Attempt{Latency: time.Since(start), Hold: q.Hold, After: r.After, Held: r.Held, Err: err}
}

var errNoAnswer = errors.New("no answer within the request timeout")

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// interruption is the ending of a wait whose context has ended.
func interruption(ctx context.Context, failure error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return ending(fmt.Errorf("%w: %w", ErrStillRunning, context.Cause(ctx)), failure)
	}
	return context.Cause(ctx)
}
