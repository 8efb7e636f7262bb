package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
	"github.com/bide/bide/cmd/bide/internal/service/search"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

func TestMain(m *testing.M) {
	extract.RunChild()
	storetest.Overlap()
	m.Run()
}

// patience is how long a test waits for something that must happen. No test depends on speed.
const patience = 2 * time.Minute

// quick leaves long the waits that end a document or take a job away; tests of those shorten them.
func quick() *timing {
	return &timing{
		backoff: 5 * time.Millisecond, slowCall: time.Hour, stall: time.Hour,
		modelGrace: time.Hour, modelRetry: 10 * time.Millisecond,
		heartbeat: time.Hour, silence: time.Hour, sweep: time.Hour, poll: 50 * time.Millisecond,
	}
}

// A service is an engine under test, whose methods fail the test on an error.
type service struct {
	*Engine
	t     *testing.T
	close func()
}

// open starts an engine on db, by default with one worker, the page reader and no model.
func open(t *testing.T, db storetest.Database, c Config) *service {
	t.Helper()
	c.DataDir, c.DatabaseURL = db.Dir, db.URL
	c.Workers = max(cmp.Or(c.Workers, 1), 0)
	c.timing = cmp.Or(c.timing, quick())
	c.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	if c.Extractor == nil {
		c.Extractor = extractorFunc(readPages)
	}
	e, err := Open(t.Context(), c)
	check(t, err)
	s := &service{Engine: e, t: t, close: sync.OnceFunc(func() {
		now, cancel := context.WithCancel(context.Background())
		cancel()
		if err := e.Close(now); err != nil {
			t.Log("closing:", err) // a busy machine can keep the workers past Close's wait
		}
	})}
	t.Cleanup(s.close)
	return s
}

const noWorkers = -1

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t *testing.T, err error, reason document.Reason) {
	t.Helper()
	if !document.Refused(err, reason) {
		t.Fatalf("got the error %v, want a refusal for %s", err, reason)
	}
}

func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !ok(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func (s *service) tryUpload(name, content, collection string) (document.Document, error) {
	return s.tryUploadAt("", name, content, collection)
}

func (s *service) tryUploadAt(path, name, content, collection string) (document.Document, error) {
	up, err := s.Spool(name, strings.NewReader(content))
	defer up.Discard()
	if err != nil {
		return document.Document{}, err
	}
	return s.Commit(s.t.Context(), up, collection, path)
}

func (s *service) upload(name, content string) document.Document {
	s.t.Helper()
	doc, err := s.tryUpload(name, content, "")
	check(s.t, err)
	return doc
}

func (s *service) get(id string) document.Document {
	s.t.Helper()
	doc, err := s.Document(s.t.Context(), id)
	check(s.t, err)
	return doc
}

func (s *service) await(id, what string, ok func(document.Document) bool) (doc document.Document) {
	s.t.Helper()
	eventually(s.t, what, func() bool {
		doc = s.get(id)
		if !ok(doc) && doc.Status == document.Failed {
			s.t.Fatalf("waiting until %s, but it failed: %+v", what, doc)
		}
		return ok(doc)
	})
	return doc
}

func (s *service) processed(id string) document.Document {
	s.t.Helper()
	return s.await(id, "it is processed", func(d document.Document) bool { return d.Status == document.Processed })
}

func (s *service) failed(id string, code document.Code) document.Document {
	s.t.Helper()
	doc := s.await(id, "it ends", func(d document.Document) bool { return d.Status.Ended() })
	if doc.ErrorCode != code || doc.ErrorMessage == "" || doc.ExpectedAt != nil {
		s.t.Fatalf("got %+v, want it failed as %s", doc, code)
	}
	return doc
}

func (s *service) waitingOn(id, what string) document.Document {
	s.t.Helper()
	return s.await(id, "it waits on "+what, func(d document.Document) bool { return strings.Contains(d.WaitingOn, what) })
}

func (s *service) find(text string, alpha float64) []document.Passage {
	s.t.Helper()
	result, err := s.Search(s.t.Context(), search.Query{Text: text, TopK: search.MaxTopK, Alpha: alpha})
	check(s.t, err)
	return result.Passages
}

func (s *service) cursor() string {
	s.t.Helper()
	page, err := s.Feed(s.t.Context(), "")
	check(s.t, err)
	return page.Cursor
}

// events returns the kinds of event after a cursor, for each document, as in "added processed".
func (s *service) events(after string) map[string]string {
	s.t.Helper()
	kinds := map[string]string{}
	for more := true; more; {
		page, err := s.Feed(s.t.Context(), after)
		check(s.t, err)
		for _, e := range page.Events {
			kinds[e.Document.ID] = strings.TrimSpace(kinds[e.Document.ID] + " " + string(e.Kind))
		}
		after, more = page.Cursor, page.More
	}
	return kinds
}

// storedFiles counts the files in the default file store, spooled ones included.
func (s *service) storedFiles() (n int) {
	s.t.Helper()
	check(s.t, filepath.WalkDir(filepath.Join(s.config.DataDir, "files"), func(_ string, d os.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			n++
		}
		return err
	}))
	return n
}

// crashImage returns a copy of a SQLite service as kill -9 would leave it, with its jobs running.
func (s *service) crashImage() storetest.Database {
	s.t.Helper()
	db := storetest.Database{Dir: s.t.TempDir()}
	_, err := Backup(s.t.Context(), s.config, db.Dir)
	check(s.t, err)
	return db
}

// pages returns a file for readPages whose page n has the one word <marker><n>.
func pages(marker string, n int) string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprint(marker, i+1)
	}
	return strings.Join(texts, "\f")
}

type extractorFunc func(context.Context, extract.Request) (extract.Result, error)

func (f extractorFunc) Extract(ctx context.Context, req extract.Request) (extract.Result, error) {
	return f(ctx, req)
}

const pagesPerJob = 2 * batchSize

// readPages reads text with form feeds between its pages, a part at a time as a PDF is read.
func readPages(_ context.Context, req extract.Request) (extract.Result, error) {
	content, err := os.ReadFile(req.Path)
	texts := strings.Split(string(content), "\f")
	result := extract.Result{Type: "pdf", Pages: len(texts)}
	for page := max(req.FirstPage, 1); page <= len(texts); page++ {
		if len(result.Blocks) == pagesPerJob {
			result.NextPage = page
			break
		}
		result.Blocks = append(result.Blocks, document.Block{Text: texts[page-1], Page: page})
	}
	return result, err
}

// An endpoint is an OpenAI-style embedding server whose vectors count words.
type endpoint struct {
	url  string
	size int

	mu       sync.Mutex
	requests int
	accepted map[string]int // how often each text was embedded
}

// An interceptor may delay request number n, from 1, or answer it and return true.
type interceptor func(w http.ResponseWriter, r *http.Request, n int, texts []string) bool

func newEndpoint(t *testing.T, size int, intercept interceptor) *endpoint {
	e := &endpoint{size: size, accepted: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Input []string }
		if json.NewDecoder(r.Body).Decode(&body) != nil {
			return // the caller has gone
		}
		e.mu.Lock()
		e.requests++
		n := e.requests
		e.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		if intercept == nil || !intercept(w, r, n, body.Input) {
			e.answer(w, body.Input)
		}
	}))
	t.Cleanup(server.Close)
	e.url = server.URL
	return e
}

func (e *endpoint) answer(w http.ResponseWriter, texts []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var data []any
	for i, text := range texts {
		e.accepted[text]++
		vector := make([]float32, e.size)
		for word := range strings.FieldsSeq(text) {
			vector[crc32.ChecksumIEEE([]byte(word))%uint32(e.size)]++
		}
		data = append(data, map[string]any{"index": i, "embedding": vector})
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}

func (e *endpoint) load(context.Context) (embed.Embedder, error) {
	return embed.NewEndpoint(e.url, "mock", ""), nil
}

// loadAs gives the model an identity that does not depend on the endpoint's port.
func (e *endpoint) loadAs(name string) func(context.Context) (embed.Embedder, error) {
	return func(ctx context.Context) (embed.Embedder, error) {
		model, err := e.load(ctx)
		return named{model, name}, err
	}
}

type named struct {
	embed.Embedder
	name string
}

func (n named) Model() string { return n.name }

// wantEachOnce checks that n texts were embedded, and none twice.
func (e *endpoint) wantEachOnce(t *testing.T, n int) {
	t.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	for text, times := range e.accepted {
		if times > 1 {
			t.Errorf("%q was embedded %d times", text, times)
		}
	}
	if len(e.accepted) != n {
		t.Errorf("%d texts were embedded, want %d", len(e.accepted), n)
	}
}

// A turnstile holds each request until the test lets it through or its caller gives up.
type turnstile struct {
	arrived chan []string
	pass    chan struct{} // close it to let all through
	gaveUp  chan struct{}
}

func newTurnstile() *turnstile {
	return &turnstile{make(chan []string, 1000), make(chan struct{}), make(chan struct{}, 1000)}
}

func (g *turnstile) intercept(_ http.ResponseWriter, r *http.Request, _ int, texts []string) bool {
	g.arrived <- texts
	select {
	case <-g.pass:
		return false
	case <-r.Context().Done():
		g.gaveUp <- struct{}{}
		return true
	}
}

// admit lets n requests through, one at a time.
func (g *turnstile) admit(t *testing.T, n int) {
	t.Helper()
	for range n {
		receive(t, g.arrived)
		g.pass <- struct{}{}
	}
}

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("gave up waiting on a channel")
		panic("unreachable")
	}
}
