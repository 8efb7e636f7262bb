package ingest

import (
	"context"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// Collections returns all collections, newest first.
func (e *Engine) Collections(ctx context.Context) ([]document.Collection, error) {
	return e.store.Collections(ctx)
}

// Collection returns a collection by its id.
func (e *Engine) Collection(ctx context.Context, id string) (document.Collection, error) {
	return e.store.Collection(ctx, id)
}

// CreateCollection adds a collection with c's name, which must be new, and its description and colour.
func (e *Engine) CreateCollection(ctx context.Context, c document.Collection) (document.Collection, error) {
	return e.store.CreateCollection(ctx, c)
}

// clearWait is how long a caller waits for a deleted collection to be cleared away.
const clearWait = time.Second

// DeleteCollection makes a collection and its documents vanish at once. A large one is cleared away
// in the background.
func (e *Engine) DeleteCollection(ctx context.Context, id string) error {
	err := e.store.DeleteCollection(ctx, id)
	if document.Refused(err, document.DiskFull) {
		err = e.deleteInSteps(context.WithoutCancel(ctx), id)
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, clearWait)
	defer cancel()
	if e.maintenance.clear(ctx) != nil {
		e.maintenance.deleted.raise()
	}
	return nil
}

// deleteInSteps is for a full disk, which has no room for one commit that deletes thousands of documents.
func (e *Engine) deleteInSteps(ctx context.Context, collection string) error {
	records, err := e.store.List(ctx, Filter{Collection: collection})
	if err != nil {
		return err
	}
	for _, rec := range records {
		if err := e.Delete(ctx, rec.ID); err != nil && !document.Refused(err, document.NotFound) {
			return err
		}
	}
	return e.store.DeleteCollection(ctx, collection)
}
