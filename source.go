package bide

import (
	"context"
	"time"
)

// A Source makes one attempt to read whatever is being waited for. It must return when its context
// ends.
//
// An error is taken to be transient, and the loop tries again, unless it comes from [Permanent] or
// wraps [ErrJobFailed]. Of a Reading that is returned with an error only After is used, and with
// ErrJobFailed also Value, unless that is zero.
type Source[T any] func(context.Context, Query) (Reading[T], error)

// A Query is what a loop tells its source. A source may ignore all of it.
type Query struct {
	// Version is that of the last reading, and empty at first.
	Version string

	// Hold is how long the source may wait for a change before it answers. Zero asks for an answer now
	// from a loop whose other attempts may be held; a negative Hold is from one that never is.
	Hold time.Duration

	timeout time.Duration // the policy's RequestTimeout
	timer   *time.Timer   // ends the attempt; nil if nothing does
}

// KeepAlive starts the request timeout anew. A source calls it while a long answer is still arriving.
func (q Query) KeepAlive() {
	if q.timer != nil {
		q.timer.Reset(q.timeout)
	}
}

// A Reading is what one attempt found.
type Reading[T any] struct {
	Value T

	// Version is opaque, and equal only for equal values. Without one, values are compared by
	// [reflect.DeepEqual], so a source must not alter a value that it has returned.
	Version string

	// Done says that nothing will follow.
	Done bool

	// Progress is the share of the job that is done, from 0 to 1. If a source gives it, the loop
	// estimates the end, and tries rarely at first and closely near it.
	Progress float64

	// Unchanged says that the value is as before. Value, Done and Progress are then ignored, and so is
	// Version if it is empty.
	Unchanged bool

	// Held says that the source does the waiting, so its latency is not slowness and the loop need
	// not wait as well.
	Held bool

	// After is the source's hint: do not try again sooner. Zero is no hint.
	After time.Duration
}

// Func makes a Source of a plain function.
func Func[T any](read func(context.Context) (value T, done bool, err error)) Source[T] {
	return func(ctx context.Context, q Query) (Reading[T], error) {
		if q.timeout > 0 { // a function never holds, so it gets no time for that
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, q.timeout, errNoAnswer)
			defer cancel()
		}
		value, done, err := read(ctx)
		return Reading[T]{Value: value, Done: done}, err
	}
}

// Since returns a source that resumes after the reading with the given Version.
func (s Source[T]) Since(version string) Source[T] {
	return func(ctx context.Context, q Query) (Reading[T], error) {
		if q.Version == "" {
			q.Version = version
		}
		r, err := s(ctx, q)
		r.Unchanged = r.Unchanged || version != "" && q.Version == version && r.Version == version && !r.Done
		return r, err
	}
}

// WithProgress returns a source that lets the job's progress set the pace. The function gives the share
// of the job that a value shows to be done, from 0 to 1.
func (s Source[T]) WithProgress(progress func(T) float64) Source[T] {
	return func(ctx context.Context, q Query) (Reading[T], error) {
		r, err := s(ctx, q)
		if err == nil && !r.Unchanged {
			r.Progress = progress(r.Value)
		}
		return r, err
	}
}
