package bidehttp

import (
	"context"
	"errors"

	"github.com/bide/bide"
)

// Follow returns a source of a feed's pages, for [bide.Watch]. The first page has no items: it marks
// the present, so load the list after it has come, and nothing can fall between. To resume instead,
// pass the last page's Cursor to [bide.Source.Since]. In a [bide.Group], a watcher that joins late
// begins with the latest page, so its list may have those items already.
func Follow[T any](e Endpoint) bide.Source[Page[T]] {
	e = e.withSession()
	return func(ctx context.Context, q bide.Query) (bide.Reading[Page[T]], error) {
		from := e
		if q.Version != "" {
			from = e.with("after", q.Version)
		}
		q.Version = "" // the cursor is in the URL
		r, err := Get[Page[T]](from, nil)(ctx, q)
		if err == nil && !r.Unchanged && r.Value.Cursor == "" {
			return r, bide.Permanent(errors.New(`the reply is no feed: it has no "cursor"`))
		}
		r.Version, r.Held = r.Value.Cursor, r.Held || r.Value.More
		return r, err
	}
}
