package ingest

import (
	"context"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/search"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const feedPageSize = 200

// A FeedPage is a run of events, oldest first, and the cursor that comes after them.
type FeedPage = store.FeedPage

// Feed returns the events after a cursor. For "" it returns only the newest cursor.
func (e *Engine) Feed(ctx context.Context, after string) (FeedPage, error) {
	page, err := e.store.Feed(ctx, after, feedPageSize)
	if err != nil {
		return FeedPage{}, err
	}
	for i := range page.Events {
		if err := e.addPosition(ctx, &page.Events[i].Document); err != nil {
			return FeedPage{}, err
		}
	}
	return page, nil
}

// addPosition gives an event's document its present queue position, since none is stored.
func (e *Engine) addPosition(ctx context.Context, doc *document.Document) error {
	if doc.Status.Ended() {
		return nil
	}
	now, err := e.Document(ctx, doc.ID)
	if document.Refused(err, document.NotFound) {
		return nil
	}
	if err == nil && !now.Status.Ended() {
		doc.QueuePosition, doc.ExpectedAt = now.QueuePosition, now.ExpectedAt
	}
	return err
}

// Search finds passages. A document can be found by its words while its vectors are being made.
func (e *Engine) Search(ctx context.Context, q search.Query) (search.Result, error) {
	model := e.model.current()
	if q.Alpha > 0 {
		model = e.model.await(ctx, time.Second) // a model on disk loads sooner than that
	}
	return e.searcher.Search(ctx, model, q)
}

// Around returns a document's passage number index, with up to n of its neighbours on each side.
func (e *Engine) Around(ctx context.Context, id string, index, n int) ([]document.Passage, error) {
	return e.searcher.Around(ctx, id, index, n)
}

// Figures describe the whole service, whichever replica gives them.
type Figures struct {
	store.Counts
	Model   string            // this replica's; "" if it has none
	Timings []document.Timing // the latest, newest first

	SomeFaulty, SomeStuck []document.Document // a few of each
}

// examples is how many failed or stuck documents the figures name.
const examples = 3

// Figures returns what there is to tune the service by.
func (e *Engine) Figures(ctx context.Context) (f Figures, err error) {
	if model := e.model.current(); model != nil {
		f.Model = model.Model()
	}
	if f.Counts, err = e.store.Counts(ctx); err != nil {
		return f, err
	}
	faulty, err := e.store.Faulty(ctx, examples)
	if f.SomeFaulty, err = e.showAll(ctx, faulty, err); err != nil {
		return f, err
	}
	stuck, err := e.store.Stuck(ctx, examples)
	if f.SomeStuck, err = e.showAll(ctx, stuck, err); err != nil {
		return f, err
	}
	f.Timings, err = e.store.Timings(ctx, keptTimings)
	return f, err
}

// SaveAnswer stores the latest state of an answer, as JSON, for a day.
func (e *Engine) SaveAnswer(ctx context.Context, id string, body []byte) error {
	return e.store.SaveAnswer(ctx, id, body)
}

// ReplaceAnswer stores body in place of old, and reports false if that is not what is stored.
func (e *Engine) ReplaceAnswer(ctx context.Context, id string, old, body []byte) (bool, error) {
	return e.store.ReplaceAnswer(ctx, id, old, body)
}

// DeleteAnswer succeeds if there is no such answer.
func (e *Engine) DeleteAnswer(ctx context.Context, id string) error {
	return e.store.DeleteAnswer(ctx, id)
}

// Answer returns what was last saved under id, and when.
func (e *Engine) Answer(ctx context.Context, id string) (body []byte, savedAt time.Time, err error) {
	return e.store.Answer(ctx, id)
}
