package ingest

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// Document returns a document by its id.
func (e *Engine) Document(ctx context.Context, id string) (document.Document, error) {
	rec, err := e.store.Get(ctx, id)
	return e.show(ctx, rec, err)
}

// A Filter chooses documents for a list.
type Filter = store.Filter

// Documents returns a list of documents, newest first.
func (e *Engine) Documents(ctx context.Context, f Filter) ([]document.Document, error) {
	records, err := e.store.List(ctx, f)
	return e.showAll(ctx, records, err)
}

func (e *Engine) showAll(ctx context.Context, records []store.Record, err error) ([]document.Document, error) {
	if err != nil {
		return nil, err
	}
	docs := make([]document.Document, len(records))
	for i, rec := range slices.Backward(records) {
		docs[i] = e.positions.show(ctx, &rec)
	}
	return docs, nil
}

// show turns the results of a call to the store into those for a client.
func (e *Engine) show(ctx context.Context, rec store.Record, err error) (document.Document, error) {
	if err != nil {
		return document.Document{}, err
	}
	return e.positions.show(ctx, &rec), nil
}

// Cancel ends the work on a document, which fails as canceled unless it was being read again. One
// that has failed stays as it is.
func (e *Engine) Cancel(ctx context.Context, id string) (document.Document, error) {
	rec, err := e.store.Update(ctx, id, func(tx *store.Tx) error {
		switch tx.Status {
		case document.Processed:
			return document.Refuse(document.Conflict, "The document is processed already; delete it instead.")
		case document.Failed:
			return nil
		}
		return fail(tx, &document.Failure{Code: document.Canceled,
			Message: "Processing was canceled. Retry the document to process it after all."})
	})
	return e.show(ctx, rec, err)
}

// Retry runs a failed document again. With reread it does a processed one too, whose text stays in
// search until the new one is ready. A document that is under way stays as it is.
func (e *Engine) Retry(ctx context.Context, id string, reread bool) (document.Document, error) {
	if reread {
		if err := e.checkFile(ctx, id); err != nil {
			return document.Document{}, err
		}
	}
	rec, err := e.store.Update(ctx, id, func(tx *store.Tx) error {
		switch {
		case tx.ReplacedAt != nil:
			return errReplaced
		case tx.Status == document.Processed && !reread:
			return document.Refuse(document.Conflict,
				"The document is processed already; to read it again, add ?reread=true.")
		case tx.Status.Ended():
			return e.queueUp(tx, document.EventRetried)
		}
		return nil
	})
	return e.show(ctx, rec, err)
}

// Delete removes a document at any stage, and with the last one listed at a path the earlier
// versions too. No search finds them once Delete has returned.
func (e *Engine) Delete(ctx context.Context, id string) error {
	deleted, err := e.store.Delete(ctx, id)
	if err != nil {
		return err
	}
	report(ctx, e.log, "remove a deleted document's file", e.maintenance.removeFiles(ctx, deleted...))
	e.maintenance.deleted.raise()
	return nil
}

// File opens the file that was uploaded.
func (e *Engine) File(ctx context.Context, id string) (io.ReadSeekCloser, document.Document, error) {
	doc, err := e.Document(ctx, id)
	if err != nil {
		return nil, doc, err
	}
	file, err := e.files.Open(ctx, doc.ID)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, doc, document.Refuse(document.NotFound, "%s", fileMissing)
	}
	return file, doc, err
}

// checkFile refuses work that could only end in a missing file.
func (e *Engine) checkFile(ctx context.Context, id string) error {
	file, _, err := e.File(ctx, id)
	if err != nil {
		return err
	}
	return file.Close()
}

const fileMissing = "The uploaded file is missing from the server's file store. Check that every server has " +
	"the same --blob-url, or upload the file again."
