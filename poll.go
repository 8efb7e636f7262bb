package bide

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"
)

// Poll tries until the source is done, and returns its final value. With an error it returns the last
// value that it saw; see [ErrStillRunning] and its neighbours for the endings.
func Poll[T any](ctx context.Context, src Source[T], p Policy) (T, error) {
	return lastValue(func(emit func(Reading[T]) bool) error {
		return wait(ctx, src, Schedule{Policy: p}, emit)
	})
}

// Watch yields the first reading and each one that differs from the last, until the source is done
// or the caller leaves the loop. An error is yielded once, last, beside the last reading. Transient
// failures are not yielded; [Policy.Observe] sees them.
func Watch[T any](ctx context.Context, src Source[T], p Policy) iter.Seq2[Reading[T], error] {
	return readings(func(emit func(Reading[T]) bool) error {
		return wait(ctx, src, Schedule{Policy: p, Watching: true}, emit)
	})
}

// A waitFunc passes each change to emit. It returns nil if the source is done or emit returns false.
type waitFunc[T any] func(emit func(Reading[T]) bool) error

func lastValue[T any](wait waitFunc[T]) (value T, err error) {
	err = wait(func(r Reading[T]) bool {
		value = r.Value
		return true
	})
	return value, err
}

func readings[T any](wait waitFunc[T]) iter.Seq2[Reading[T], error] {
	return func(yield func(Reading[T], error) bool) {
		var last Reading[T]
		err := wait(func(r Reading[T]) bool {
			last = r
			return yield(r, nil)
		})
		if err != nil {
			yield(last, err)
		}
	}
}

// wait runs a loop for one caller.
func wait[T any](ctx context.Context, src Source[T], s Schedule, emit func(Reading[T]) bool) error {
	s.Deadline = timeLeft(ctx)
	var failure error
	for step := range loop(ctx, src, &s) {
		failure = step.Err
		s.Policy.observe(step.Attempt, step.reading.Done || step.giveUp != nil)
		if step.Changed && (!emit(step.reading) || step.reading.Done) {
			return nil
		}
		if step.giveUp != nil {
			return step.giveUp
		}
	}
	return interruption(ctx, failure)
}

// timeLeft returns the time until the context's deadline, or zero if it has none.
func timeLeft(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	return 0
}

// interruption is the ending of a wait whose context has ended.
func interruption(ctx context.Context, failure error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return ending(fmt.Errorf("%w: %w", ErrStillRunning, context.Cause(ctx)), failure)
	}
	return context.Cause(ctx)
}
