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

// Place runs fn durably, while nobody else can add, move or delete the collection's documents. It
// returns the document that fn has chosen, as fn leaves it.
func (s *Store) Place(ctx context.Context, collection string, fn func(*Tx) (*Tx, error)) (Record, error) {
	var doc *Tx
	err := s.transact(ctx, func(tx *Tx) (err error) {
		if err := tx.lockCollection(collection); err != nil {
			return err
		}
		tx.durable = true
		doc, err = fn(tx)
		return err
	})
	if err != nil {
		return Record{}, err
	}
	return doc.Record, nil
}

// Insert adds a blank document, and takes its file off the list of orphaned files.
func (t *transaction) Insert(id, collection, sha256 string, size int64) (*Tx, error) {
	doc := &Tx{transaction: t}
	doc.Document = document.Document{ID: id, CollectionID: collection, SHA256: sha256, Size: size, CreatedAt: Now()}
	t.locked = append(t.locked, doc)
	err := t.exec(`INSERT INTO documents (id, collection_id, sha256, size, created_at) VALUES ($1, $2, $3, $4, $5)`,
		id, collection, sha256, size, doc.CreatedAt)
	if err != nil {
		return nil, err
	}
	return doc, t.exec(`DELETE FROM litter WHERE file = $1`, id)
}

// Add stores a new document as fn leaves it.
func (s *Store) Add(
	ctx context.Context, id, collection, sha256 string, size int64, fn func(*Tx) error,
) (Record, error) {
	return s.Place(ctx, collection, func(tx *Tx) (*Tx, error) {
		doc, err := tx.Insert(id, collection, sha256, size)
		if err != nil {
			return nil, err
		}
		return doc, fn(doc)
	})
}

// Update runs fn on a locked document and returns the result. If fn fails, nothing changes.
func (s *Store) Update(ctx context.Context, id string, fn func(*Tx) error) (Record, error) {
	var doc *Tx
	err := s.transact(ctx, func(tx *Tx) (err error) {
		if doc, err = tx.Lock(id); err != nil {
			return err
		}
		return fn(doc)
	})
	if err != nil {
		return Record{}, err
	}
	return doc.Record, nil
}

// NoteEmbedderWait has every document that lacks only its vectors say why. With "", none does.
func (s *Store) NoteEmbedderWait(ctx context.Context, why string) error {
	return s.transact(ctx, func(tx *Tx) (err error) {
		tx.change.Documents, err = column[string](tx.rows(`UPDATE documents SET waiting_on = $1
			WHERE status = 'processing' AND stage = 'embedding' AND waiting_on <> $1 RETURNING id`, why))
		return err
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
	if err := tx.rows(`SELECT count(*) FROM documents WHERE ` + unfinished).scan(&others); err != nil {
		return 0, err
	}
	return others, tx.exec(`UPDATE store SET peak_unfinished = $1 WHERE peak_unfinished < $1`, others+1)
}
