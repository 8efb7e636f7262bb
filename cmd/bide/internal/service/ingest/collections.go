package ingest

import (
	"context"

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

// DeleteCollection deletes a collection's documents, one at a time so that other work goes on, and
// then the collection.
func (e *Engine) DeleteCollection(ctx context.Context, id string) error {
	for {
		documents, err := e.store.DeleteCollection(ctx, id)
		if err != nil || len(documents) == 0 {
			return err
		}
		for _, doc := range documents {
			if err := e.Delete(ctx, doc); err != nil && !document.Refused(err, document.NotFound) {
				return err
			}
		}
	}
}
