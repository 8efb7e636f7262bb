package bidehttp

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"
)

// A Resource serves, as JSON, something whose every change matters: a list, a score, a text being
// written. A request that prefers to wait is held until the value differs from its If-None-Match.
//
// A value is read and encoded once, and served from memory until Changed is called or Refresh has
// passed. Set the fields before first use, and do not copy a Resource after that.
type Resource[T any] struct {
	// Key says which value a request is for. If it is nil there is only one, under the key "". All
	// requests with one key get one answer, so authorise them before they get here, or put the user
	// in the key.
	Key func(*http.Request) string

	// Read returns the present value. One call serves many requests, so its context has the values
	// of none, and ends after 10 s. An error that is a *[Problem], such as [ErrNotFound], is sent to
	// the client; any other, or a panic, is logged and sent as a bare 500.
	Read func(ctx context.Context, key string) (T, error)

	// Done, if set, reports whether a value is the last. That one is never held and has no hint.
	Done func(T) bool

	// Refresh is how long a value is kept, and so how often it is read again while a request is held.
	// It is how late a change can be if nobody calls Changed. The default is 20 s and the least is
	// 100 ms. If it is negative, a value is kept until Changed is called.
	Refresh time.Duration

	// MaxReads caps the reads that run at once for held requests, as when ChangedAll wakes them all.
	// The default is 16. If it is negative there is no cap.
	MaxReads int

	// Logger gets the errors that clients are not shown. The default is [slog.Default].
	Logger *slog.Logger

	cache cache[*reply]
}

// Validate reports the fields that are missing or out of bounds. Calling it is optional: a value out
// of bounds counts as the nearest bound, and with no Read every request gets a 500.
func (s *Resource[T]) Validate() error {
	return errors.Join(validateRead("Resource", s.Read), validateRefresh("Resource", s.Refresh))
}

// Changed says that Read would now return something else for key. Call it after the change has
// been committed, on every replica that hears of it.
func (s *Resource[T]) Changed(key string) { s.cache.changed(key) }

// ChangedAll is Changed for every key, as is due when some changes may have been missed.
func (s *Resource[T]) ChangedAll() { s.cache.changedAll() }

func (s *Resource[T]) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := ""
	if s.Key != nil {
		key = s.Key(r)
	}
	var state *reply
	waits, err := s.cache.await(w, r, func(ctx context.Context, repeat bool) (bool, time.Time, error) {
		latest, due, err := s.cache.get(ctx, lookupOf(s, key, s.MaxReads, repeat))
		if err != nil {
			return false, due, err
		}
		state = latest
		return state.done || !hasTag(r, state.tag), due, nil
	}, key)
	if err != nil {
		serveError(w, r, s.Logger, err)
		return
	}
	state.serve(w, r, http.StatusOK, waits, anyPace)
}

func (s *Resource[T]) read(key string) (*reply, time.Duration, error) {
	value, err := callRead(s.Read, key)
	if err != nil {
		return nil, 0, err
	}
	state, err := encode(value, s.Done != nil && s.Done(value))
	return state, refreshOr(s.Refresh, defaultRefresh), err
}
