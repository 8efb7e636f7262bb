// Package store keeps documents, their chunks, the feed and the job queue in one SQL database, so
// that they change together. The SQL here runs on every database; a [Backend] supplies the rest.
package store

import (
	"context"
	"sync"
)

// A Store is safe for concurrent use.
type Store struct {
	backend  Backend
	id       string // tells this store's feed cursors from another's
	onChange func(Change)
	prepared sync.Map // the models for which PrepareVectors has been done

	stopListening context.CancelFunc
	listening     sync.WaitGroup
}

// A Change says what a commit, here or on another replica, made out of date.
type Change struct {
	Documents   []string `json:"documents,omitempty"`
	Stopped     []string `json:"stopped,omitempty"` // documents whose work should end now
	Deleted     bool     `json:"deleted,omitempty"` // Documents are gone, and so are the answers that cite them
	Collections bool     `json:"collections,omitempty"`
	Answer      string   `json:"answer,omitempty"`
	Feed        bool     `json:"feed,omitempty"`
	Queues      []string `json:"queues,omitempty"` // those with new jobs
	All         bool     `json:"all,omitempty"`    // anything may have changed
}

// New returns a store on backend, which it closes on [Store.Close] or on an error. It calls
// onChange, which must not block, at least once after each commit that a reader could notice.
func New(ctx context.Context, backend Backend, onChange func(Change)) (_ *Store, err error) {
	defer func() {
		if err != nil {
			backend.Close()
		}
	}()
	s := &Store{backend: backend, onChange: onChange}
	if err := s.read(ctx).rows(`SELECT id FROM store`).scan(&s.id); err != nil {
		return nil, err
	}
	ctx, s.stopListening = context.WithCancel(context.WithoutCancel(ctx))
	s.listening.Go(func() { backend.Listen(ctx, onChange) })
	return s, nil
}

// Verify reads the whole database, if it is ours to check, and reports any damage.
func (s *Store) Verify(ctx context.Context) error { return s.backend.Verify(ctx) }

// Ping reports whether the database answers, and is not known to be damaged.
func (s *Store) Ping(ctx context.Context) error {
	if err := s.backend.Damage(); err != nil {
		return err
	}
	return s.read(ctx).rows(`SELECT id FROM store`).scan(new(string))
}

// Close releases the database.
func (s *Store) Close() error {
	s.stopListening()
	s.listening.Wait()
	return s.backend.Close()
}
