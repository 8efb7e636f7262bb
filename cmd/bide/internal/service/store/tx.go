package store

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// transactionTimeout only guards against a database that has gone silent.
const transactionTimeout = 5 * time.Minute

// A Tx is a transaction that holds the lock on one document. Changes to its Record are saved.
type Tx struct {
	Record

	conn
	sql     *sql.Tx
	store   *Store
	change  Change
	dropped []int64 // chunks
	durable bool
}

// transact commits what fn does unless it fails, and then tells everyone of tx.change.
func (s *Store) transact(ctx context.Context, fn func(*Tx) error) error {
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

	tx := &Tx{conn: conn{ctx, sqlTx, s.backend.Explain}, sql: sqlTx, store: s}
	if err := fn(tx); err != nil {
		return err
	}
	if err := s.backend.Broadcast(ctx, sqlTx, tx.change); err != nil {
		return s.backend.Explain(err)
	}
	if err := sqlTx.Commit(); err != nil {
		return s.backend.Explain(err)
	}
	s.backend.Forget(tx.dropped)
	s.onChange(tx.change)
	if tx.durable {
		return s.backend.Explain(s.backend.Sync())
	}
	return nil
}

// lock loads a document and keeps others from changing it.
func (tx *Tx) lock(id string) (err error) {
	tx.Record, err = tx.record(`WHERE id = $1`+tx.store.backend.ForUpdate(), id)
	tx.change.Document = id
	return err
}

// StopWork asks every worker that is busy with the document to give up.
func (tx *Tx) StopWork() { tx.change.Stopped = true }

// Transact runs fn in a transaction that changes no document.
func (s *Store) Transact(ctx context.Context, fn func(*Tx) error) error { return s.transact(ctx, fn) }

// SQL is for the job queue, whose tables change with the store's.
func (tx *Tx) SQL() (context.Context, *sql.Tx) { return tx.ctx, tx.sql }

// NoteJob has the commit wake the workers of a queue.
func (tx *Tx) NoteJob(queue string) {
	if !slices.Contains(tx.change.Queues, queue) {
		tx.change.Queues = append(tx.change.Queues, queue)
	}
}
