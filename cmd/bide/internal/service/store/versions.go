package store

import (
	"context"
	"math"
)

const (
	// listed is the condition for a document that no later version has replaced.
	listed      = `replaced_at = 0`
	atPath      = `collection_id = $1 AND path = $2 AND path <> ''`
	latestFirst = ` ORDER BY version DESC`
)

// Versions returns the documents at a path, latest first.
func (s *Store) Versions(ctx context.Context, collection, path string) ([]Record, error) {
	return collect(s.read(ctx).rows(selectRecords+`WHERE `+atPath+latestFirst, collection, path), recordFields)
}

// InUse returns the processed document at a path that has not been replaced, if there is one.
func (s *Store) InUse(ctx context.Context, collection, path string) ([]Record, error) {
	return collect(s.read(ctx).rows(selectRecords+`WHERE `+atPath+` AND `+listed+` AND status = 'processed'`,
		collection, path), recordFields)
}

// UpdateVersions is [Store.Update] for a change that involves other versions. fn is also given the
// listed documents at the document's path, locked and latest first.
func (s *Store) UpdateVersions(ctx context.Context, id string, fn func(tx *Tx, listed []*Tx) error) (Record, error) {
	var doc *Tx
	err := s.transact(ctx, func(tx *Tx) (err error) {
		var versions []*Tx
		if doc, versions, err = tx.lockWithVersions(id); err != nil {
			return err
		}
		return fn(doc, versions)
	})
	if err != nil {
		return Record{}, err
	}
	return doc.Record, nil
}

func (t *transaction) lockWithVersions(id string) (doc *Tx, listed []*Tx, err error) {
	rec, err := t.record(`WHERE id = $1`, id)
	if err != nil {
		return nil, nil, err
	}
	if err := t.lockCollection(rec.CollectionID); err != nil {
		return nil, nil, err
	}
	if rec, err = t.record(`WHERE id = $1`, id); err != nil { // its path cannot change from here on
		return nil, nil, err
	}
	if listed, err = t.LockPath(rec.CollectionID, rec.Path); err != nil {
		return nil, nil, err
	}
	doc, err = t.Lock(id)
	return doc, listed, err
}

// LockPath locks the listed documents at a path, and returns them latest first.
func (t *transaction) LockPath(collection, path string) ([]*Tx, error) {
	return t.lockBelow(collection, path, math.MaxInt)
}

// LockEarlier is LockPath for those that come before the document.
func (tx *Tx) LockEarlier() ([]*Tx, error) { return tx.lockBelow(tx.CollectionID, tx.Path, tx.Version) }

func (t *transaction) lockBelow(collection, path string, version int) ([]*Tx, error) {
	if path == "" {
		return nil, nil
	}
	return t.lockAll(`WHERE `+atPath+` AND version < $3 AND `+listed+latestFirst, collection, path, version)
}

// LastVersion returns the highest version at a path, or 0. The collection must be locked.
func (t *transaction) LastVersion(collection, path string) (version int, err error) {
	err = t.rows(`SELECT coalesce(max(version), 0) FROM documents WHERE `+atPath, collection, path).scan(&version)
	return version, err
}

// HasRival reports whether another document at the path is in search, or on its way there.
func (tx *Tx) HasRival() (has bool, err error) {
	if tx.Path == "" {
		return false, nil
	}
	err = tx.rows(`SELECT EXISTS (SELECT 1 FROM documents WHERE `+atPath+` AND `+listed+`
		AND status <> 'failed' AND id <> $3)`, tx.CollectionID, tx.Path, tx.ID).scan(&has)
	return has, err
}

// MoveEarlierVersions gives the replaced documents at a path another path and name, and adds offset
// to their versions. The collection must be locked.
func (t *transaction) MoveEarlierVersions(collection, from, to, filename string, offset int) error {
	moved, err := column[string](t.rows(`UPDATE documents SET path = $3, filename = $4, version = version + $5
		WHERE `+atPath+` AND NOT `+listed+` RETURNING id`, collection, from, to, filename, offset))
	t.change.Documents = append(t.change.Documents, moved...)
	return err
}
