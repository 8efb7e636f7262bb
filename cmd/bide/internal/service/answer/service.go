package answer

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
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
	Answer(ctx context.Context, id string) (body []byte, savedAt time.Time, err error)
}

// A Service starts answers and reads them back.
type Service struct {
	store  Store
	search SearchFunc
	model  *Model
	log    *slog.Logger

	life    context.Context // ends at Close
	stop    context.CancelFunc
	writers chan struct{} // holds a value for each answer being written
}

// NewService returns a Service. With a nil model, an answer is just its passages.
func NewService(store Store, search SearchFunc, model *Model, log *slog.Logger) *Service {
	s := &Service{store: store, search: search, model: model, log: log, writers: make(chan struct{}, maxWriting)}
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
	passages, err := s.search.Retrieve(ctx, q, maxPassages)
	if err != nil {
		return Answer{}, err
	}
	a := Answer{
		ID:        strings.ToLower(rand.Text()),
		Status:    document.Processed,
		Question:  q.Text,
		Citations: cite(passages, baseURL),
	}
	if len(passages) == 0 {
		a.Text = "No passage matches this question. Upload a document about it, or try other words."
	}
	if len(passages) == 0 || s.model == nil {
		return a, s.save(ctx, a)
	}

	select {
	case s.writers <- struct{}{}:
	default:
		return Answer{}, errBusy
	}
	a.Status, a.Generated = document.Processing, true
	if err := s.save(ctx, a); err != nil {
		<-s.writers
		return Answer{}, err
	}
	go func() {
		defer func() { <-s.writers }()
		s.write(q, a)
	}()
	return a, nil
}

// Get returns an answer as far as it has been written.
func (s *Service) Get(ctx context.Context, id string) (Answer, error) {
	body, savedAt, err := s.store.Answer(ctx, id)
	if err != nil {
		return Answer{}, err
	}
	var a Answer
	if err := json.Unmarshal(body, &a); err != nil {
		return Answer{}, fmt.Errorf("answer %s: %w", id, err)
	}
	if !a.Status.Ended() && time.Since(savedAt) > Abandoned {
		a.interrupt()
	}
	return a, nil
}

// write runs the model to its end. Saving goes on beside it, so a slow store never stalls the stream.
func (s *Service) write(q Question, a Answer) {
	var text draft
	ended := make(chan error)
	go func() { ended <- s.model.write(s.life, q, a.Citations, text.add) }()

	ticker := time.NewTicker(saveEvery)
	defer ticker.Stop()
	for savedAt := time.Now(); ; {
		select {
		case <-ticker.C:
			if latest := text.String(); latest != a.Text || time.Since(savedAt) >= heartbeat {
				a.Text, savedAt = latest, time.Now()
				_ = s.save(s.life, a) // the next save makes up for a lost one
			}
		case err := <-ended:
			a.Text = text.String()
			s.finish(a, err)
			return
		}
	}
}

func (s *Service) finish(a Answer, err error) {
	switch {
	case err == nil:
		a.Status = document.Processed
	case s.life.Err() != nil:
		a.interrupt()
	default:
		s.log.Warn("the chat model failed", "answer", a.ID, "error", err)
		a.fail(codeModel, fmt.Sprintf(
			"The chat model failed: %v. Check that it is running, and the server's --chat-url and --chat-model.",
			err))
	}
	// Readers give an unsaved answer up as abandoned, so there is no use in trying for longer.
	for giveUp := time.Now().Add(Abandoned); ; time.Sleep(time.Second) {
		if err = s.save(context.Background(), a); err == nil {
			return
		}
		if s.life.Err() != nil || time.Now().After(giveUp) {
			s.log.Error("cannot save an answer", "answer", a.ID, "error", err)
			return
		}
	}
}

func (s *Service) save(ctx context.Context, a Answer) error {
	body, err := json.Marshal(a)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	return s.store.SaveAnswer(ctx, a.ID, body)
}

// A draft is text that one goroutine adds to while another reads it.
type draft struct {
	mu   sync.Mutex
	text strings.Builder
}

func (d *draft) add(piece string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.text.WriteString(piece)
}

func (d *draft) String() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.text.String()
}
