package store

import (
	"context"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

const unfinished = `status IN ('uploaded', 'processing')`

// Get returns a document by its id.
func (s *Store) Get(ctx context.Context, id string) (Record, error) {
	return s.read(ctx).record(`WHERE id = $1`, id)
}

// Find returns the collection's document with the given content.
func (s *Store) Find(ctx context.Context, collection, sha256 string) (Record, error) {
	return s.read(ctx).record(`WHERE collection_id = $1 AND sha256 = $2`, collection, sha256)
}

// List returns the documents of one collection, or of all for "", newest first.
func (s *Store) List(ctx context.Context, collection string) ([]Record, error) {
	const order = ` ORDER BY created_at DESC, id`
	if collection == "" {
		return collect(s.read(ctx).rows(selectRecords+order), recordFields)
	}
	if err := s.CheckCollection(ctx, collection); err != nil {
		return nil, err
	}
	return collect(s.read(ctx).rows(selectRecords+`WHERE collection_id = $1`+order, collection), recordFields)
}

// Add stores a new document as fn leaves it, durably, and takes its file off the list of orphaned files. If the
// collection has the same content already, the error is a conflict.
func (s *Store) Add(
	ctx context.Context, id, collection, sha256 string, size int64, fn func(*Tx) error,
) (Record, error) {
	var added Record
	err := s.transact(ctx, func(tx *Tx) error {
		if err := tx.checkCollection(collection, s.backend.ForUpdate()); err != nil {
			return err
		}
		now := Now()
		n, err := tx.count(`INSERT INTO documents (id, collection_id, sha256, size, created_at)
			SELECT $1, $2, $3, $4, $5 WHERE NOT EXISTS
			(SELECT 1 FROM documents WHERE collection_id = $2 AND sha256 = $3)`, id, collection, sha256, size, now)
		if err != nil {
			return err
		}
		if n == 0 {
			return document.Refuse(document.Conflict, "The collection has this file already.")
		}
		tx.Document = document.Document{ID: id, CollectionID: collection, Size: size, CreatedAt: now}
		tx.SHA256, tx.change.Document, tx.durable = sha256, id, true
		if err := fn(tx); err != nil {
			return err
		}
		if err := tx.exec(`DELETE FROM litter WHERE file = $1`, id); err != nil {
			return err
		}
		added = tx.Record
		return tx.save(&tx.Record)
	})
	return added, err
}

// Update runs fn on a locked document and returns the result. If fn fails, nothing changes.
func (s *Store) Update(ctx context.Context, id string, fn func(*Tx) error) (Record, error) {
	var updated Record
	err := s.transact(ctx, func(tx *Tx) error {
		if err := tx.lock(id); err != nil {
			return err
		}
		if err := fn(tx); err != nil {
			return err
		}
		updated = tx.Record
		return tx.save(&tx.Record)
	})
	return updated, err
}

// Delete removes a document with its chunks, durably, and puts its file on the list of orphaned files.
func (s *Store) Delete(ctx context.Context, id string) error {
	return s.transact(ctx, func(tx *Tx) error {
		if err := tx.lock(id); err != nil {
			return err
		}
		tx.StopWork()
		tx.durable = true
		if err := tx.DropChunks(0); err != nil {
			return err
		}
		if err := tx.exec(`DELETE FROM documents WHERE id = $1`, id); err != nil {
			return err
		}
		if err := tx.addOrphan(id, Now()); err != nil {
			return err
		}
		return tx.Announce(document.EventDeleted)
	})
}

// An Entry is an unfinished document, with the fields of its [Record] that decide how long those
// behind it wait.
type Entry struct {
	ID        string
	Status    document.Status
	Ticket    int64
	Waiting   bool
	Remaining time.Duration
	UpdatedAt time.Time
}

// Unfinished returns, in order, the unfinished documents whose ticket is later than the given one.
func (s *Store) Unfinished(ctx context.Context, after int64) ([]Entry, error) {
	return collect(s.read(ctx).rows(`SELECT id, status, ticket, in_line, remaining, updated_at
		FROM documents WHERE `+unfinished+` AND ticket > $1 ORDER BY ticket`, after),
		func(e *Entry) []any {
			return []any{&e.ID, &e.Status, &e.Ticket, &e.Waiting, asDuration(&e.Remaining), asTime(&e.UpdatedAt)}
		})
}

// JoinQueue puts the document at the end of the queue and announces it. It returns how many other
// documents are unfinished; nobody else can join until the transaction ends.
func (tx *Tx) JoinQueue(kind document.EventKind) (others int, err error) {
	if tx.Ticket, err = tx.announce(kind); err != nil {
		return 0, err
	}
	tx.durable = true
	if err := tx.rows(`SELECT count(*) FROM documents WHERE ` + unfinished).scan(&others); err != nil {
		return 0, err
	}
	return others, tx.exec(`UPDATE store SET peak_unfinished = $1 WHERE peak_unfinished < $1`, others+1)
}
