package answer

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/search"
)

const (
	// maxPassages, with the history, fits the 4,096 tokens that local model servers allow by default.
	maxPassages = 6

	saveEvery = 120 * time.Millisecond
	heartbeat = 5 * time.Second

	// Abandoned is how long an answer may go unsaved before its writer is taken to be dead.
	Abandoned = 6 * heartbeat

	maxWriting  = 64 // answers at once, on one replica
	saveTimeout = 5 * time.Second
)

// A Store keeps encoded answers where every replica can read them.
type Store interface {
	SaveAnswer(ctx context.Context, id string, body []byte) error
	// ReplaceAnswer reports false, and changes nothing, unless old is what is stored.
	ReplaceAnswer(ctx context.Context, id string, old, body []byte) (bool, error)
	DeleteAnswer(ctx context.Context, id string) error
	Answer(ctx context.Context, id string) (body []byte, savedAt time.Time, err error)
}

// A Service starts answers and reads them back.
type Service struct {
	store Store
	find  SearchFunc
	model *Model
	log   *slog.Logger

	life    context.Context // ends at Close
	stop    context.CancelFunc
	writers chan struct{} // holds a value for each answer being written
}

// NewService returns a Service. With a nil model, an answer is just its passages.
func NewService(store Store, find SearchFunc, model *Model, log *slog.Logger) *Service {
	s := &Service{store: store, find: find, model: model, log: log, writers: make(chan struct{}, maxWriting)}
	s.life, s.stop = context.WithCancel(context.Background())
	return s
}

// Close interrupts the answers being written, and waits until they are saved as such. Call it once.
func (s *Service) Close() {
	s.stop()
	for range maxWriting {
		s.writers <- struct{}{}
	}
}

var errBusy = &document.Refusal{
	Reason:     document.QueueFull,
	Message:    "The server cannot take another question just now. Ask again in a few seconds.",
	RetryAfter: 5 * time.Second,
}

// Start finds the passages for q, saves an answer that cites them, and has the model write its text
// in the background. The citations' links start with baseURL.
func (s *Service) Start(ctx context.Context, q Question, baseURL string) (Answer, error) {
	query := search.Query{Text: q.Text, Filter: q.Filter, TopK: maxPassages, Alpha: search.DefaultAlpha}
	found, err := s.find.Retrieve(ctx, query, q.History)
	if err != nil {
		return Answer{}, err
	}
	a := Answer{
		ID:        strings.ToLower(rand.Text()),
		Status:    document.Processed,
		Question:  q.Text,
		Weak:      found.Weak,
		Warning:   found.Warning,
		Citations: cite(found.Passages, baseURL),
	}
	if len(a.Citations) == 0 {
		a.Text = "No passage matches this question. Upload a document about it, or try other words."
	}
	if len(a.Citations) == 0 || s.model == nil {
		_, err := s.create(ctx, a)
		return a, err
	}

	select {
	case s.writers <- struct{}{}:
	default:
		return Answer{}, errBusy
	}
	a.Status, a.Generated = document.Processing, true
	saved, err := s.create(ctx, a)
	if err != nil {
		<-s.writers
		return Answer{}, err
	}
	go func() {
		defer func() { <-s.writers }()
		(&writer{s, a, saved}).write(q)
	}()
	return a, nil
}

func (s *Service) create(ctx context.Context, a Answer) (body []byte, err error) {
	if body, err = json.Marshal(a); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	return body, s.store.SaveAnswer(ctx, a.ID, body)
}

// Get returns an answer as far as it has been written.
func (s *Service) Get(ctx context.Context, id string) (Answer, error) {
	a, _, savedAt, err := s.load(ctx, id)
	if err == nil && !a.Status.Ended() && time.Since(savedAt) > Abandoned {
		a.interrupt()
	}
	return a, err
}

func (s *Service) load(ctx context.Context, id string) (a Answer, body []byte, savedAt time.Time, err error) {
	if body, savedAt, err = s.store.Answer(ctx, id); err != nil {
		return a, nil, savedAt, err
	}
	if err := json.Unmarshal(body, &a); err != nil {
		return a, nil, savedAt, fmt.Errorf("answer %s: %w", id, err)
	}
	return a, body, savedAt, nil
}

// Cancel ends an answer as it stands. Its writer, on whichever replica, hangs up on the model at its next save.
func (s *Service) Cancel(ctx context.Context, id string) (Answer, error) {
	for {
		a, old, _, err := s.load(ctx, id)
		if err != nil || a.Status.Ended() {
			return a, err
		}
		a.fail(codeCanceled, "The answer was stopped.")
		body, err := json.Marshal(a)
		if err != nil {
			return Answer{}, err
		}
		if replaced, err := s.store.ReplaceAnswer(ctx, id, old, body); replaced || err != nil {
			return a, err
		}
	}
}

// Delete erases an answer, and stops it as [Service.Cancel] does.
func (s *Service) Delete(ctx context.Context, id string) error {
	if _, _, err := s.store.Answer(ctx, id); err != nil {
		return err
	}
	return s.store.DeleteAnswer(ctx, id)
}
