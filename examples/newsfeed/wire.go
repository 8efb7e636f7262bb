package main

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bide/bide/bidehttp"
)

const keptStories = 1000

type story struct {
	Headline string    `json:"headline"`
	At       time.Time `json:"at"`
}

// A wire keeps the latest stories in memory. A cursor is the count of stories published so far.
type wire struct {
	prefix string // of cursors; new at each start, when the count begins again

	mu      sync.Mutex
	stories []story
	dropped int
}

func newWire() *wire { return &wire{prefix: rand.Text()[:8] + "-"} }

func (w *wire) publish(s story) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stories = append(w.stories, s); len(w.stories) > keptStories {
		w.stories, w.dropped = w.stories[1:], w.dropped+1
	}
}

func (w *wire) after(_ context.Context, cursor string) (bidehttp.Page[story], error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	published := w.dropped + len(w.stories)
	page := bidehttp.Page[story]{Cursor: w.prefix + strconv.Itoa(published)}
	if cursor == "" {
		return page, nil
	}
	count, ours := strings.CutPrefix(cursor, w.prefix)
	seen, err := strconv.Atoi(count)
	if !ours || err != nil || seen < w.dropped || seen > published {
		return page, bidehttp.ErrCursorGone
	}
	page.Items = w.stories[seen-w.dropped:]
	return page, nil
}
