package store

import (
	"context"
	"strconv"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A FeedPage is a run of events, oldest first, and the cursor that comes after them.
type FeedPage struct {
	Events []document.Event
	Cursor string
	More   bool
}

// Announce adds an event to the feed, with the document as it is now, and makes the commit durable.
// Do it last: other announcements wait for this transaction, which is what keeps the feed in order.
func (tx *Tx) Announce(kind document.EventKind) error {
	_, err := tx.announce(kind)
	return err
}

func (tx *Tx) announce(kind document.EventKind) (number int64, err error) {
	if err := tx.rows(`UPDATE store SET last_event = last_event + 1 RETURNING last_event`).scan(&number); err != nil {
		return 0, err
	}
	tx.change.Feed, tx.durable = true, true
	return number, tx.exec(`INSERT INTO events VALUES ($1, $2, $3)`, number, kind, toJSON(tx.Public()))
}

// Feed returns up to limit events after a cursor. For "" it returns only the newest cursor.
func (s *Store) Feed(ctx context.Context, after string, limit int) (FeedPage, error) {
	var newest int64
	if err := s.read(ctx).rows(`SELECT last_event FROM store`).scan(&newest); err != nil {
		return FeedPage{}, err
	}
	if after == "" {
		return FeedPage{Events: []document.Event{}, Cursor: s.cursor(newest)}, nil
	}
	digits, ours := strings.CutPrefix(after, s.id+"-")
	seen, err := strconv.ParseInt(digits, 10, 64)
	if !ours || err != nil || seen < 0 || seen > newest {
		return FeedPage{}, cursorGone("is not from this store")
	}
	end := min(seen+int64(limit), newest)
	events, err := collect(s.read(ctx).rows(`SELECT kind, document FROM events
		WHERE number > $1 AND number <= $2 ORDER BY number`, seen, end),
		func(e *document.Event) []any { return []any{&e.Kind, asJSON(&e.Document)} })
	if err != nil {
		return FeedPage{}, err
	}
	if int64(len(events)) < end-seen { // numbers have no gaps, so some were pruned
		return FeedPage{}, cursorGone("is too old")
	}
	return FeedPage{Events: events, Cursor: s.cursor(end), More: end < newest}, nil
}

// PruneFeed drops all but the latest events.
func (s *Store) PruneFeed(ctx context.Context, keep int) error {
	return s.write(ctx).exec(`DELETE FROM events WHERE number <= (SELECT last_event FROM store) - $1`, keep)
}

// Rename gives the store a new identity from its next opening on, so that it refuses every earlier
// cursor. A copy needs that, since its feed will go another way than the original's.
func (s *Store) Rename(ctx context.Context) error {
	return s.write(ctx).exec(`UPDATE store SET id = $1`, newStoreID())
}

func (s *Store) cursor(event int64) string { return s.id + "-" + strconv.FormatInt(event, 10) }

func cursorGone(why string) error {
	return document.Refuse(document.CursorGone,
		"The cursor %s; ask for the feed without one, and then load the list again.", why)
}
