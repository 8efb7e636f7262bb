package ingest

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/search"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

func TestStatusSaysThatTheEmbedderHangs(t *testing.T) {
	t.Parallel()
	calls, timing := newTurnstile(), quick()
	timing.slowCall = 10 * time.Millisecond
	s := open(t, storetest.SQLite(t), Config{LoadEmbedder: newEndpoint(t, 8, calls.intercept).load, timing: timing})
	doc := s.waitingOn(s.upload("a", "two words").ID, "has not answered")
	if doc.Status != document.Processing || doc.Stage != document.Embedding {
		t.Errorf("while waiting: %+v", doc)
	}
	close(calls.pass)
	if doc = s.processed(doc.ID); doc.WaitingOn != "" {
		t.Errorf("still waiting on %s", doc.WaitingOn)
	}
}

func TestRateLimitIsObeyedAndCostsNoTry(t *testing.T) {
	t.Parallel()
	const (
		pause    = 30 * time.Millisecond
		refusals = embedTries + 1
	)
	var notBefore atomic.Int64
	mock := newEndpoint(t, 8, func(w http.ResponseWriter, _ *http.Request, n int, _ []string) bool {
		if early := time.Until(time.Unix(0, notBefore.Load())); early > 0 {
			t.Errorf("request %d came %v early", n, early)
		}
		if n == 1 || n > 1+refusals {
			return false
		}
		notBefore.Store(time.Now().Add(pause).UnixNano())
		w.Header().Set("Retry-After", "0.03")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	s := open(t, storetest.SQLite(t), Config{LoadEmbedder: mock.load})
	id := s.upload("a", pages("word", 2*batchSize)).ID
	s.processed(id)
	mock.wantEachOnce(t, 2*batchSize)
}

func TestEndpointFaults(t *testing.T) {
	t.Parallel()
	status := func(code int) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) { w.WriteHeader(code) }
	}
	reply := func(body string) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) { _, _ = io.WriteString(w, body) }
	}
	var (
		fault    atomic.Value
		failures atomic.Int32 // still to come
	)
	mock := newEndpoint(t, 8, func(w http.ResponseWriter, _ *http.Request, _ int, _ []string) bool {
		if failures.Add(-1) < 0 {
			return false
		}
		fault.Load().(func(http.ResponseWriter))(w)
		return true
	})
	s := open(t, storetest.SQLite(t), Config{LoadEmbedder: mock.load})

	for name, c := range map[string]struct {
		fault    func(http.ResponseWriter)
		failures int32
		fatal    bool
	}{
		"brief":    {status(http.StatusInternalServerError), 1, false},
		"lasting":  {status(http.StatusBadGateway), embedTries + 1, false},
		"wrongkey": {status(http.StatusUnauthorized), 1, true},
		"none":     {reply(`{"data":[]}`), outageAfter, false},
		"few":      {reply(`{"data":[{"embedding":[1,0,0,0,0,0,0,0]}]}`), 1, false},
		"hollow":   {reply(`{"data":[{"embedding":[]},{"embedding":[]}]}`), 1, false},
	} {
		t.Log("case:", name)
		fault.Store(c.fault)
		failures.Store(c.failures)
		id := s.upload(name, pages(name, 2)).ID
		if c.fatal {
			if doc := s.failed(id, document.Embedder); !strings.Contains(doc.ErrorMessage, mock.url) {
				t.Errorf("%q does not name the endpoint", doc.ErrorMessage)
			}
			_, err := s.Retry(t.Context(), id, false)
			check(t, err)
		}
		if doc := s.processed(id); len(doc.Warnings) > 0 {
			t.Errorf("processed with the warnings %q", doc.Warnings)
		}
	}
	mock.wantEachOnce(t, 12)
}

func TestDocumentsWaitOutAnOutageAndSaySo(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		var status atomic.Int32
		mock := newEndpoint(t, 8, func(w http.ResponseWriter, _ *http.Request, _ int, _ []string) bool {
			code := int(status.Load())
			if code == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "0.01")
			}
			if code != 0 {
				w.WriteHeader(code)
			}
			return code != 0
		})
		timing := quick()
		timing.stall = time.Millisecond
		status.Store(http.StatusInternalServerError)
		s := open(t, db, Config{LoadEmbedder: mock.load, timing: timing})
		ids := []string{s.upload("a", "first").ID, s.upload("b", "second").ID}
		for _, id := range ids {
			s.waitingOn(id, "500")
		}
		status.Store(http.StatusTooManyRequests)
		for _, id := range ids {
			s.waitingOn(id, "asked for a pause")
		}
		figures, err := s.Figures(t.Context())
		if err != nil || figures.Stuck != 2 || len(figures.SomeStuck) != 2 || len(s.find("second", 0)) != 1 {
			t.Errorf("during the outage: %+v, %v", figures, err)
		}
		status.Store(0)
		for _, id := range ids {
			s.processed(id)
		}
	})
}

func TestRestartsDuringAnOutageCostNoTry(t *testing.T) {
	t.Parallel()
	calls := newTurnstile()
	mock := newEndpoint(t, 8, func(w http.ResponseWriter, r *http.Request, n int, texts []string) bool {
		if n > 1 {
			return calls.intercept(w, r, n, texts)
		}
		w.WriteHeader(http.StatusInternalServerError)
		return true
	})
	s := open(t, storetest.SQLite(t), Config{LoadEmbedder: mock.load})
	s.upload("a", "text")
	receive(t, calls.arrived)
	check(t, s.store.Transact(t.Context(), func(tx *store.Tx) error {
		ctx, db := tx.SQL()
		tries, err := store.QueryColumn[int](ctx, db, `SELECT attempt FROM river_job WHERE kind = 'embed'`)
		if !slices.Equal(tries, []int{1}) {
			t.Errorf("after a new process's first call has failed, the batch is at try %v", tries)
		}
		return err
	}))
}

func TestABatchThatAloneKeepsFailingEndsItsDocument(t *testing.T) {
	t.Parallel()
	var engine atomic.Pointer[Engine]
	mock := newEndpoint(t, 8, func(w http.ResponseWriter, _ *http.Request, _ int, _ []string) bool {
		engine.Load().pipeline.pause.succeeded() // as another document's batch does meanwhile
		w.WriteHeader(http.StatusInternalServerError)
		return true
	})
	timing := quick()
	timing.backoff = time.Microsecond
	s := open(t, storetest.SQLite(t), Config{LoadEmbedder: mock.load, timing: timing})
	engine.Store(s.Engine)
	s.failed(s.upload("a", "text").ID, document.Embedder)
}

// In a long queue, a document waits its turn for longer than it may wait for the endpoint.
func TestBriefRateLimitAfterALongWaitFailsNothing(t *testing.T) {
	t.Parallel()
	calls := newTurnstile()
	mock := newEndpoint(t, 8, func(w http.ResponseWriter, r *http.Request, n int, texts []string) bool {
		if calls.intercept(w, r, n, texts); n > 2 {
			return false
		}
		w.Header().Set("Retry-After", "0.01")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	s := open(t, storetest.SQLite(t), Config{LoadEmbedder: mock.load})
	id := s.upload("a", "text").ID
	receive(t, calls.arrived)
	s.pipeline.note(t.Context(), id, func(rec *store.Record) { rec.UpdatedAt = rec.UpdatedAt.Add(-2 * s.timing.stall) })
	close(calls.pass)
	s.processed(id)
}

// sweeping finds the documents that still had a job when the model came.
func sweeping() *timing {
	timing := quick()
	timing.sweep = 200 * time.Millisecond
	return timing
}

func noWarnings(d document.Document) bool { return len(d.Warnings) == 0 }

func TestEmbeddedOnceThereIsAModel(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		mock := newEndpoint(t, 64, nil)
		var online atomic.Bool
		s := open(t, db, Config{timing: sweeping(), LoadEmbedder: func(ctx context.Context) (embed.Embedder, error) {
			if !online.Load() {
				return nil, errors.New("the hub is out of reach")
			}
			return mock.load(ctx)
		}})
		start := s.cursor()
		doc := s.processed(s.upload("a", pages("word", batchSize+1)).ID)
		result, err := s.Search(t.Context(), search.Query{Text: "word3", TopK: 5, Alpha: 1})
		check(t, err)
		if len(doc.Warnings) != 1 || result.Warning == "" || len(result.Passages) != 1 {
			t.Errorf("with no model: warnings %q, and the result %+v", doc.Warnings, result)
		}

		online.Store(true)
		s.await(doc.ID, "its warning is gone", noWarnings)
		mock.wantEachOnce(t, batchSize+1)
		if hits := s.find("word3", 1); len(hits) != batchSize+1 {
			t.Errorf("%d chunks have vectors", len(hits))
		}
		if got := s.events(start)[doc.ID]; got != "added processed" {
			t.Errorf("events: %s", got)
		}
	})
}

func TestModelStillLoading(t *testing.T) {
	t.Parallel()
	begin := func(t *testing.T, grace time.Duration) (s *service, id string, loaded chan struct{}) {
		t.Parallel()
		mock, timing, loaded := newEndpoint(t, 8, nil), sweeping(), make(chan struct{})
		timing.modelGrace = grace
		s = open(t, storetest.SQLite(t), Config{timing: timing,
			LoadEmbedder: func(ctx context.Context) (embed.Embedder, error) {
				select {
				case <-loaded:
				case <-ctx.Done():
				}
				return mock.load(ctx)
			}})
		return s, s.upload("a", "text").ID, loaded
	}
	t.Run("is waited for", func(t *testing.T) {
		s, id, loaded := begin(t, time.Hour)
		s.waitingOn(id, "model")
		close(loaded)
		if doc := s.processed(id); !noWarnings(doc) {
			t.Errorf("warnings: %q", doc.Warnings)
		}
	})
	t.Run("but not for long", func(t *testing.T) {
		s, id, loaded := begin(t, time.Millisecond)
		if noWarnings(s.processed(id)) {
			t.Error("no warning of the missing vectors")
		}
		close(loaded)
		s.await(id, "its warning is gone", noWarnings)
	})
}

func TestChangeOfModel(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s := open(t, db, Config{LoadEmbedder: newEndpoint(t, 8, nil).load})
		id := s.processed(s.upload("a", pages("word", 3)).ID).ID
		s.close()

		for _, size := range []int{8, 16, 8} { // the same size, another, and the first again
			calls := newTurnstile()
			mock := newEndpoint(t, size, func(w http.ResponseWriter, r *http.Request, n int, texts []string) bool {
				return !slices.Equal(texts, []string{"word2?"}) && calls.intercept(w, r, n, texts)
			})
			s = open(t, db, Config{LoadEmbedder: mock.load, timing: sweeping()})
			receive(t, calls.arrived)
			if doc := s.get(id); doc.Status != document.Processed || noWarnings(doc) {
				t.Errorf("before it is embedded again: %+v", doc)
			}
			if hits := s.find("word2?", 1); len(hits) > 0 {
				t.Error("vectors of two models were compared")
			}
			if hits := s.find("word2?", 0.5); len(hits) != 1 {
				t.Errorf("keywords found %d passages", len(hits))
			}
			close(calls.pass)
			s.await(id, "its warning is gone", noWarnings)
			if hits := s.find("word2?", 1); len(hits) != 3 {
				t.Errorf("%d chunks have vectors", len(hits))
			}
			s.close()
		}
	})
}

func TestAnotherModelUnderTheSameNameIsNoticedByItsSize(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s := open(t, db, Config{LoadEmbedder: newEndpoint(t, 8, nil).loadAs("same")})
		id := s.processed(s.upload("a", pages("word", 3)).ID).ID
		s.close()

		s = open(t, db, Config{LoadEmbedder: newEndpoint(t, 16, nil).loadAs("same"), timing: sweeping()})
		eventually(t, "it is embedded again", func() bool { return len(s.find("word", 1)) == 3 })
		s.await(id, "it has no warning", noWarnings)
	})
}
