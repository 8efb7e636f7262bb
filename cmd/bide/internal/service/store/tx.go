package store

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// transactionTimeout only guards against a database that has gone silent.
const transactionTimeout = 5 * time.Minute

// A Tx is a transaction, seen from one document whose lock it holds. Changes to its Record are saved.
//
// To keep clear of deadlocks, take locks in this order: the collection, documents from the latest
// version down, and last the feed, with [Tx.Announce].
type Tx struct {
	Record
	*transaction
}

// A transaction is what the Txs of several documents share.
type transaction struct {
	conn
	sql     *sql.Tx
	store   *Store
	locked  []*Tx
	change  Change
	dropped []int64 // chunks
	durable bool
}

// Transact runs fn in a transaction that holds no document yet.
func (s *Store) Transact(ctx context.Context, fn func(*Tx) error) error { return s.transact(ctx, fn) }

// transact is commit for what may need room on the disk.
func (s *Store) transact(ctx context.Context, fn func(*Tx) error) error {
	if err := s.backend.KeepReserve(); err != nil {
		return s.backend.Explain(err)
	}
	return s.commit(ctx, fn)
}

// free is commit for what makes room on the disk. It may run fn twice.
func (s *Store) free(ctx context.Context, fn func(*Tx) error) error {
	return s.backend.UseReserve(func() error { return s.commit(ctx, fn) })
}

// commit commits what fn does unless it fails, and then tells everyone of the change.
func (s *Store) commit(ctx context.Context, fn func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A caller that goes away must not leave it in doubt whether the commit happened.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), transactionTimeout)
	defer cancel()
	sqlTx, err := s.backend.Writer().BeginTx(ctx, nil)
	if err != nil {
		return s.backend.Explain(err)
	}
	defer sqlTx.Rollback() //nolint:errcheck // fails only after a commit or on a dead connection

	t := &transaction{conn: conn{ctx, sqlTx, s.backend.Explain}, sql: sqlTx, store: s}
	if err := fn(&Tx{transaction: t}); err != nil {
		return err
	}
	for _, tx := range t.locked {
		if err := t.save(&tx.Record); err != nil {
			return err
		}
		t.change.Documents = append(t.change.Documents, tx.ID)
	}
	if err := s.backend.Broadcast(ctx, sqlTx, t.change); err != nil {
		return s.backend.Explain(err)
	}
	if err := sqlTx.Commit(); err != nil {
		return s.backend.Explain(err)
	}
	s.backend.Forget(t.dropped)
	s.onChange(t.change)
	if t.durable {
		return s.backend.Explain(s.backend.Sync())
	}
	return nil
}

// Lock loads a document, and keeps others from changing it.
func (t *transaction) Lock(id string) (*Tx, error) {
	found, err := t.lockAll(`WHERE id = $1`, id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, errNoDocument
	}
	return found[0], nil
}

// lockAll locks the documents that the clause selects. One that is locked already keeps its Tx.
func (t *transaction) lockAll(clause string, args ...any) ([]*Tx, error) {
	records, err := collect(t.rows(selectRecords+clause+t.store.backend.ForUpdate(), args...), recordFields)
	found := make([]*Tx, len(records))
	for i, rec := range records {
		at := slices.IndexFunc(t.locked, func(tx *Tx) bool { return tx.ID == rec.ID })
		if at < 0 {
			at, t.locked = len(t.locked), append(t.locked, &Tx{rec, t})
		}
		found[i] = t.locked[at]
	}
	return found, err
}

// StopWork asks every worker that is busy with the document to give up.
func (tx *Tx) StopWork() { tx.change.Stopped = append(tx.change.Stopped, tx.ID) }

// SQL is for the job queue, whose tables change with the store's.
func (t *transaction) SQL() (context.Context, *sql.Tx) { return t.ctx, t.sql }

// NoteJob has the commit wake the workers of a queue.
func (t *transaction) NoteJob(queue string) {
	if !slices.Contains(t.change.Queues, queue) {
		t.change.Queues = append(t.change.Queues, queue)
	}
}
