package store

import (
	"context"
	"slices"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// Delete removes a document, and its earlier versions too unless another is listed at its path. It
// returns their ids. Their files become orphans, and their readings are discarded.
func (s *Store) Delete(ctx context.Context, id string) (deleted []string, err error) {
	err = s.free(ctx, func(tx *Tx) error {
		doc, versions, err := tx.lockWithVersions(id)
		if err != nil {
			return err
		}
		doc.StopWork()
		where, args := `id = $1`, []any{id}
		if slices.Equal(versions, []*Tx{doc}) {
			where, args = atPath, []any{doc.CollectionID, doc.Path}
		}
		tx.locked = nil // none has changed, so none is saved
		if deleted, err = tx.deleteAll(where, args...); err != nil {
			return err
		}
		return tx.clearSome(doc.Reading())
	})
	return deleted, err
}

// DeleteCollection removes a collection and its documents in one commit, as [Store.Delete] does.
func (s *Store) DeleteCollection(ctx context.Context, id string) error {
	if id == document.DefaultCollection {
		return document.Refuse(document.Conflict,
			"The default collection cannot be deleted; delete its documents instead.")
	}
	return s.free(ctx, func(tx *Tx) error {
		if err := tx.lockCollection(id); err != nil {
			return err
		}
		if _, err := tx.deleteAll(`collection_id = $1`, id); err != nil {
			return err
		}
		tx.durable, tx.change.Collections = true, true
		return tx.exec(`DELETE FROM collections WHERE id = $1`, id)
	})
}

// deleteAll deletes the documents that meet a condition, and leaves what is slow for later.
func (t *transaction) deleteAll(where string, args ...any) (ids []string, err error) {
	records, err := collect(t.rows(selectRecords+`WHERE `+where+latestFirst+t.store.backend.ForUpdate(), args...),
		recordFields)
	if err != nil {
		return nil, err
	}
	chosen := ` FROM documents WHERE ` + where
	for _, statement := range []string{
		`INSERT INTO hidden_readings SELECT id, reading, 0` + chosen + ` ON CONFLICT DO NOTHING`,
		`UPDATE hidden_readings SET clear_at = 0 WHERE document_id IN (SELECT id` + chosen + `)`,
		`INSERT INTO litter SELECT id, 0` + chosen,
		`DELETE` + chosen,
	} {
		if err := t.exec(statement, args...); err != nil {
			return nil, err
		}
	}
	for _, rec := range records {
		if previous := rec.Work.Previous; previous != nil {
			if err := t.Discard(Reading{rec.ID, previous.Reading}, 0); err != nil {
				return nil, err
			}
		}
		if err := (&Tx{rec, t}).Announce(document.EventDeleted); err != nil {
			return nil, err
		}
		ids = append(ids, rec.ID)
	}
	t.change.Documents, t.change.Deleted = ids, true
	return ids, t.exec(`UPDATE store SET unerased = unerased + 1`)
}
