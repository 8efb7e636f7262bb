package bide

import (
	"context"
	"errors"
	"iter"
	"reflect"
	"time"
)

// A step is one turn of a loop.
type step[T any] struct {
	Attempt
	reading Reading[T]
	giveUp  error // the schedule's reason to end the wait, if it has one
}

// loop makes attempts as the schedule says, until ctx ends or the caller leaves.
func loop[T any](ctx context.Context, src Source[T], s *Schedule) iter.Seq[step[T]] {
	return func(yield func(step[T]) bool) {
		var (
			start    = time.Now()
			throttle = s.Policy.Throttle
			last     latest[T]
			refused  bool
		)
		for {
			paused, err := throttle.wait(ctx, refused)
			if err != nil {
				return
			}
			q := Query{Version: last.version, Hold: s.Hold(time.Since(start)), timeout: s.policy().RequestTimeout}
			r, a := attempt(ctx, src, q)
			if a.Err != nil && ctx.Err() != nil {
				return // the attempt was cut short from outside, and says nothing of the source
			}
			var hint time.Duration
			if hint, refused = refusalOf(a.Err); refused {
				throttle.refuse(hint)
			}
			a.Elapsed, a.Changed = time.Since(start), last.update(r)
			a.Progress, a.paused = last.Progress, paused
			a, giveUp := s.Next(a)
			if !yield(step[T]{a, r, giveUp}) {
				return
			}
			sleep(ctx, a.Elapsed+a.Wait-time.Since(start)) // the caller's own time counts towards the gap
		}
	}
}

// attempt calls the source once, within the query's timeout.
func attempt[T any](ctx context.Context, src Source[T], q Query) (Reading[T], Attempt) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if q.timeout > 0 { // a timer and not a deadline, so that KeepAlive can put it off
		q.timer = time.AfterFunc(max(q.Hold, 0)+q.timeout, func() { cancel(errNoAnswer) })
		defer q.timer.Stop()
	}
	start := time.Now()
	r, err := src(ctx, q)
	switch {
	case errors.Is(err, ErrJobFailed) && !reflect.ValueOf(&r.Value).Elem().IsZero():
		r = Reading[T]{Value: r.Value}
	case err == context.Canceled && errors.Is(context.Cause(ctx), errNoAnswer): //nolint:errorlint // only the bare one says nothing
		r, err = Reading[T]{Unchanged: true}, errNoAnswer
	case err != nil:
		r = Reading[T]{Unchanged: true, After: r.After}
	}
	return r, Attempt{Latency: time.Since(start), Hold: q.Hold, After: r.After, Held: r.Held, Err: err}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// latest remembers the last reading that was a change.
type latest[T any] struct {
	Reading[T]
	seen    bool
	version string // for the next query; an unchanged reading may have moved it on
}

// update keeps r if it is a change, and reports whether it was.
func (l *latest[T]) update(r Reading[T]) bool {
	if !r.Unchanged || r.Version != "" {
		l.version = r.Version
	}
	if r.Unchanged || l.seen && !r.Done && r.Version == l.Version &&
		(r.Version != "" || reflect.DeepEqual(r.Value, l.Value)) {
		return false
	}
	l.Reading, l.seen = r, true
	return true
}
