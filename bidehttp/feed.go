package bidehttp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"
)

// A Page is the part of a feed that follows some cursor.
type Page[T any] struct {
	Items  []T    `json:"items"`  // oldest first
	Cursor string `json:"cursor"` // the place after Items; never empty
	More   bool   `json:"more"`   // items follow that did not fit
}

// Merge joins a page with the one after it. It is how a slow watcher of a [bide.Group] loses nothing.
func (p Page[T]) Merge(next Page[T]) Page[T] {
	next.Items = slices.Concat(p.Items, next.Items)
	return next
}

// ErrCursorGone says that a feed cannot go on from a cursor: it is too old, or from another store.
// A [Feed]'s Read returns it, and the error of a client that [Follow]s then matches it. That client
// should take a new cursor and load its list again.
var ErrCursorGone error = &Problem{
	Status: http.StatusGone, Code: "cursor_gone",
	Detail: "The feed cannot go on from this cursor. Take a new one, then load the list again.",
}

// A Feed serves new items to any number of readers, each item once and in order. A request that
// prefers to wait is held while there are no items after its cursor.
//
// Readers at the same cursor share one read, which is served from memory until Changed is called or
// Refresh has passed. Set the fields before first use, and do not copy a Feed after that.
type Feed[T any] struct {
	// Read returns the page that follows a cursor, or [ErrCursorGone]. For an empty cursor it returns
	// the newest one and no items. It is called as a [Resource]'s is.
	Read func(ctx context.Context, after string) (Page[T], error)

	// Shared, if set, lets a shared cache such as a CDN keep each page for that long, in whole
	// seconds. Nothing is then held, and Shared is the hint for all. It is only for a public feed.
	Shared time.Duration

	// Refresh, MaxReads and Logger are as for a [Resource].
	Refresh  time.Duration
	MaxReads int
	Logger   *slog.Logger

	cache cache[*pageState]
}

type pageState struct {
	*reply
	empty, more bool
}

// Validate is like [Resource.Validate].
func (f *Feed[T]) Validate() error {
	var shared error
	if 0 < f.Shared && f.Shared < time.Second {
		shared = fmt.Errorf("Feed.Shared is %v; it must be at least 1s", f.Shared)
	}
	return errors.Join(validateRead("Feed", f.Read), validateRefresh("Feed", f.Refresh), shared)
}

// Changed says that the feed has new items. Call it after they have been committed, on every
// replica that hears of them.
func (f *Feed[T]) Changed() { f.cache.changedAll() }

func (f *Feed[T]) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	after := r.URL.Query().Get("after")
	var page *pageState
	try := func(ctx context.Context, repeat bool) (bool, time.Time, error) {
		latest, due, err := f.cache.get(ctx, lookupOf(f, after, f.MaxReads, repeat))
		if err != nil {
			return false, due, err
		}
		page = latest
		return after == "" || !page.empty, due, nil
	}
	var (
		waits bool
		err   error
	)
	if f.Shared > 0 {
		_, _, err = try(r.Context(), false)
	} else {
		waits, err = f.cache.await(w, r, try, after)
	}
	switch {
	case err != nil:
		serveError(w, r, f.Logger, err)
	case f.Shared > 0:
		pacedRequestOf(r).noHint() // a cache would hand one client's slot to all
		if !page.more {
			setHint(w.Header(), f.Shared)
		}
		w.Header().Set("Cache-Control", fmt.Sprintf("public, max-age=0, s-maxage=%d", max(f.Shared/time.Second, 1)))
		page.write(w, r, http.StatusOK)
	default:
		page.serve(w, r, http.StatusOK, waits || page.more, anyPace)
	}
}

func (f *Feed[T]) read(after string) (*pageState, time.Duration, error) {
	page, err := callRead(f.Read, after)
	if err != nil {
		return nil, 0, err
	}
	if page.Items == nil {
		page.Items = []T{}
	}
	encoded, err := encode(page, false)
	state := &pageState{reply: encoded, empty: len(page.Items) == 0 && !page.More, more: page.More}
	return state, refreshOr(f.Refresh, defaultRefresh), err
}
