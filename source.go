package bide

import (
	"context"
	"reflect"
	"time"
)

// A Source looks once at whatever is being waited for. It must return when its context ends.
//
// An error is taken to be passing, and the loop looks again, unless it comes from [Permanent] or
// wraps [ErrJobFailed]. Of a Reading that is returned with an error, only After is used.
type Source[T any] func(context.Context, Query) (Reading[T], error)

// A Query is what a loop tells its source. A source may ignore all of it.
type Query struct {
	// Version is that of the last reading, and empty at first.
	Version string

	// Hold is how long the source may wait for news before it answers. Zero asks for an answer now
	// from a loop whose other looks may be held; a negative Hold is from one that never is.
	Hold time.Duration
}

// A Reading is what one look found.
type Reading[T any] struct {
	Value T

	// Version is opaque, and equal only for equal values. Without one, values are compared by
	// [reflect.DeepEqual], so a source must not alter a value that it has returned.
	Version string

	// Done says that nothing will follow.
	Done bool

	// Unchanged says that there is nothing new. Value, Version and Done are then ignored.
	Unchanged bool

	// Held says that the source does the waiting, so its latency is not slowness and the loop need
	// not wait as well.
	Held bool

	// After is the source's hint: do not look again sooner. Zero is no hint.
	After time.Duration
}

// Func makes a Source of a plain function.
func Func[T any](look func(context.Context) (value T, done bool, err error)) Source[T] {
	return func(ctx context.Context, _ Query) (Reading[T], error) {
		value, done, err := attempt(ctx)
		return Reading[T]{Value: value, Done: done}, err
	}
}

// Since returns a source that resumes after the reading with the given Version.
func (s Source[T]) Since(version string) Source[T] {
	return func(ctx context.Context, q Query) (Reading[T], error) {
		if q.Version != "" {
			return s(ctx, q)
		}
		q.Version = version
		r, err := s(ctx, q)
		r.Unchanged = r.Unchanged || version != "" && r.Version == version && !r.Done
		return r, err
	}
}

// latest remembers the last reading that was news.
type latest[T any] struct {
	Reading[T]
	seen bool
}

// update keeps r if it is news, and reports whether it was.
func (l *latest[T]) update(r Reading[T]) bool {
	same := l.seen && !r.Done && r.Version == l.Version &&
		(r.Version != "" || reflect.DeepEqual(r.Value, l.Value))
	if same || r.Unchanged {
		return false
	}
	l.Reading, l.seen = r, true
	return true
}
