package bidehttp

import (
	"context"
	"net/http"
)

// A Resource serves, as JSON, something whose every change is news: a list, a score, a text being
// written. A request that prefers to wait is held until the value differs from its If-None-Match.
//
// A value is read and encoded once, and served from memory until Changed is called or 20 s pass.
// Set the fields before first use, and do not copy a Resource after that.
type Resource[T any] struct {
	// Key says which value a request is for. If it is nil there is only one, under the key "". All
	// requests with one key get one answer, so authorise them before they get here, or put the user
	// in the key.
	Key func(*http.Request) string

	// Read returns the present value. An error that is a *[Problem], such as [ErrNotFound], is sent
	// to the client; any other is logged, and sent as a bare 500.
	Read func(ctx context.Context, key string) (T, error)

	// Done, if set, reports whether a value is the last. That one is never held and has no hint.
	Done func(T) bool

	cache cache[*reply]
}

// Changed says that Read would now return something else for key. Call it after the change has
// been committed, on every replica that hears of it.
func (s *Resource[T]) Changed(key string) { s.cache.changed(key) }

// ChangedAll is Changed for every key, as is due when news of changes may have been missed.
func (s *Resource[T]) ChangedAll() { s.cache.changedAll() }

func (s *Resource[T]) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := ""
	if s.Key != nil {
		key = s.Key(r)
	}
	var state *reply
	waits, err := s.cache.await(w, r, func() (news bool, err error) {
		state, err = s.cache.get(r.Context(), key, s.read)
		return err == nil && (state.done || !hasTag(r, state.tag)), err
	}, key)
	if err != nil {
		serveError(w, r, err)
		return
	}
	state.serve(w, r, http.StatusOK, waits, anyPace)
}

func (s *Resource[T]) read(ctx context.Context, key string) (*reply, error) {
	value, err := s.Read(ctx, key)
	if err != nil {
		return nil, err
	}
	return encode(value, s.Done != nil && s.Done(value))
}
