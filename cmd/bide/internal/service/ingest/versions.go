package ingest

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// keepReplaced is how long a replaced text stays in the index. A search that began before the
// change leaves out the new text, so it must still be able to load the old.
const keepReplaced = time.Minute

var errReplaced = document.Refuse(document.Conflict, "This is an earlier version; restore it first.")

// Versions returns all documents at a document's path, latest first.
func (e *Engine) Versions(ctx context.Context, id string) ([]document.Document, error) {
	rec, err := e.store.Get(ctx, id)
	records := []store.Record{rec}
	if err == nil && rec.Path != "" {
		records, err = e.store.Versions(ctx, rec.CollectionID, rec.Path)
	}
	return e.showAll(ctx, records, err)
}

// Restore makes a document the latest version at its path.
func (e *Engine) Restore(ctx context.Context, id string) (document.Document, error) {
	if err := e.checkFile(ctx, id); err != nil {
		return document.Document{}, err
	}
	rec, err := e.store.UpdateVersions(ctx, id, e.restore)
	return e.show(ctx, rec, err)
}

// restore processes a replaced document again, since it has lost its text, and the one in use stays
// until that is done. A listed document only has to be rid of those that would replace it.
func (e *Engine) restore(tx *store.Tx, listed []*store.Tx) error {
	later := slices.Index(listed, tx)
	if tx.Path == "" || later == 0 {
		return nil
	}
	last, err := tx.LastVersion(tx.CollectionID, tx.Path)
	if err != nil {
		return err
	}
	tx.Version = last + 1
	if tx.ReplacedAt != nil {
		return e.queueLatest(tx, listed, document.EventRestored)
	}
	if err := tx.Announce(document.EventRestored); err != nil {
		return err
	}
	return replace(listed[:later]...)
}

// queueLatest queues the latest version at a path, which at once replaces those that have failed.
func (e *Engine) queueLatest(tx *store.Tx, listed []*store.Tx, kind document.EventKind) error {
	if err := e.queueUp(tx, kind); err != nil {
		return err
	}
	return replace(slices.DeleteFunc(listed, func(v *store.Tx) bool { return v.Status != document.Failed })...)
}

// Move gives a document, with its other versions, another path. They come after any that are there.
func (e *Engine) Move(ctx context.Context, id, to string) (document.Document, error) {
	rec, err := e.store.UpdateVersions(ctx, id, func(tx *store.Tx, listed []*store.Tx) error {
		switch {
		case tx.ReplacedAt != nil:
			return errReplaced
		case tx.Path == to:
			return nil
		case tx.Path == "":
			listed = []*store.Tx{tx}
		}
		return e.move(listed, to, path.Base(to))
	})
	return e.show(ctx, rec, err)
}

// move takes the listed versions of one file.
func (e *Engine) move(versions []*store.Tx, to, filename string) error {
	tx := versions[0]
	there, err := tx.LockPath(tx.CollectionID, to)
	if err != nil {
		return err
	}
	offset, err := tx.LastVersion(tx.CollectionID, to)
	if err != nil {
		return err
	}
	if err := tx.MoveEarlierVersions(tx.CollectionID, tx.Path, to, filename, offset); err != nil {
		return err
	}
	searchable := false
	for _, v := range versions {
		searchable = searchable || v.Status == document.Processed || v.Work.Previous != nil
		otherFormat := extract.TypeOf(filename) != extract.TypeOf(v.Filename)
		v.Path, v.Filename, v.Version = to, filename, max(v.Version, 1)+offset
		if err := v.Announce(document.EventMoved); err != nil {
			return err
		}
		if otherFormat {
			if err := e.queueUp(v, document.EventRetried); err != nil {
				return err
			}
		}
	}
	if !searchable { // then what is there stays until one of them is processed
		return nil
	}
	return replace(there...)
}

// replace makes documents earlier versions, which keep their files but not their text.
func replace(versions ...*store.Tx) error {
	for _, tx := range versions {
		if !tx.Status.Ended() {
			err := abandon(tx, &document.Failure{Code: document.Canceled,
				Message: "A later version took its place first. Restore this one to use it after all."})
			if err != nil {
				return err
			}
		}
		if err := tx.Discard(tx.Reading(), keepReplaced); err != nil {
			return err
		}
		tx.ReplacedAt = new(store.Now())
		if err := tx.Announce(document.EventReplaced); err != nil {
			return err
		}
	}
	return nil
}
