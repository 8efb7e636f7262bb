package bidehttp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/internal/testkit"
)

type status struct {
	Percent int `json:"percent"`
}

func finished(s status) bool { return s.Percent == 100 }

// A server has each kind of handler behind a pacer, over state in memory.
type server struct {
	http.Handler
	pacer    bidehttp.Pacer
	jobs     bidehttp.Jobs[status]
	resource bidehttp.Resource[status]
	feed     bidehttp.Feed[int]

	reads, requests atomic.Int32
	afterRead       func() // runs between a read of the state and its return

	mu    sync.Mutex
	state map[string]bidehttp.Job[status]
	items int // the feed has 1 to items
}

func newServer() *server {
	s := &server{state: map[string]bidehttp.Job[status]{"a": {}}, afterRead: func() {}}
	s.jobs.Read = s.read
	s.resource.Key = func(r *http.Request) string { return r.PathValue("id") }
	s.resource.Done = finished
	s.resource.Read = func(ctx context.Context, id string) (status, error) {
		job, err := s.read(ctx, id)
		return job.Value, err
	}
	s.feed.Read = s.readFeed

	mux := http.NewServeMux()
	mux.HandleFunc("POST /jobs/{id}", func(w http.ResponseWriter, r *http.Request) {
		s.jobs.Accepted(w, r, r.PathValue("id"), r.PathValue("id")+"/result")
	})
	mux.HandleFunc("GET /jobs/{id}", s.jobs.ServeStatus)
	mux.HandleFunc("GET /jobs/{id}/result", s.jobs.ServeResult)
	mux.HandleFunc("GET /batch", s.jobs.ServeBatch)
	mux.Handle("GET /resource/{id}", &s.resource)
	mux.Handle("GET /feed", &s.feed)
	s.Handler = s.pacer.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		mux.ServeHTTP(w, r)
	}))
	return s
}

func (s *server) read(_ context.Context, id string) (bidehttp.Job[status], error) {
	s.reads.Add(1)
	s.mu.Lock()
	job, ok := s.state[id]
	s.mu.Unlock()
	s.afterRead()
	if !ok {
		return job, bidehttp.ErrNotFound
	}
	return job, nil
}

func (s *server) readFeed(_ context.Context, after string) (page bidehttp.Page[int], err error) {
	s.reads.Add(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := s.items
	if after != "" {
		if seen, err = strconv.Atoi(after); err != nil || seen > s.items {
			return page, bidehttp.ErrCursorGone
		}
	}
	for ; seen < s.items && len(page.Items) < 3; seen++ {
		page.Items = append(page.Items, seen+1)
	}
	page.Cursor, page.More = strconv.Itoa(seen), seen < s.items
	return page, nil
}

// store changes a job and tells nobody.
func (s *server) store(id string, job bidehttp.Job[status]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state[id] = job
}

func (s *server) set(id string, job bidehttp.Job[status]) {
	s.store(id, job)
	s.jobs.Changed(id)
	s.resource.Changed(id)
}

// advance moves a job on after a delay.
func (s *server) advance(delay time.Duration, id string, percent int) {
	time.AfterFunc(delay, func() { s.set(id, bidehttp.Job[status]{Value: status{percent}, Done: percent == 100}) })
}

func (s *server) publish(n int) {
	s.mu.Lock()
	s.items += n
	s.mu.Unlock()
	s.feed.Changed()
}

func (s *server) endpoint(path string) bidehttp.Endpoint {
	return bidehttp.Endpoint{URL: "http://jobs.test" + path, Client: testkit.Client(s)}
}

type response struct {
	*httptest.ResponseRecorder
	took time.Duration
}

// ask sends a request such as "GET /a", with headers such as "Prefer: wait=5".
func ask(h http.Handler, request string, headers ...string) response {
	method, target, _ := strings.Cut(request, " ")
	r := httptest.NewRequest(method, target, nil)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	start, w := time.Now(), httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return response{w, time.Since(start)}
}

func (r response) validator() string { return "If-None-Match: " + r.Header().Get("ETag") }

// want checks the status, the time taken, and then each of: a header ("Name: value", with no value
// for one that must be absent) or text that the body must contain.
func (r response) want(t *testing.T, code int, took time.Duration, parts ...string) response {
	t.Helper()
	got := fmt.Sprintf("%d after %v, %v, %s", r.Code, r.took, r.Header(), r.Body)
	if r.Code != code || r.took != took {
		t.Errorf("want %d after %v; got %s", code, took, got)
	}
	for _, part := range parts {
		name, value, isHeader := strings.Cut(part, ": ")
		if isHeader && r.Header().Get(name) != value || !isHeader && !strings.Contains(r.Body.String(), part) {
			t.Errorf("want %q; got %s", part, got)
		}
	}
	return r
}
