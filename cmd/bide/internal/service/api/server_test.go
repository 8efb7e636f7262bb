package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
	"github.com/bide/bide/cmd/bide/internal/service/ingest"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

var extractor extract.Extractor

func TestMain(m *testing.M) {
	extract.RunChild()
	storetest.Overlap()
	program, remove := extracttest.FastChild()
	extractor.Program = program
	code := m.Run()
	extractor.Close()
	remove()
	os.Exit(code)
}

// A service is a real server on SQLite, with search by keywords. Every reply that it gives is checked
// against openapi.json.
type service struct {
	*Server
	t        *testing.T
	url, dir string
}

// working and idle are engines with and without workers. In an idle one, documents stay queued.
var (
	working = ingest.Config{Workers: 2}
	idle    = ingest.Config{}
)

func newService(t *testing.T, config Config, engine ingest.Config) *service {
	t.Helper()
	return newReplica(t, storetest.SQLite(t), config, engine)
}

func newReplica(t *testing.T, db storetest.Database, config Config, engine ingest.Config) *service {
	t.Helper()
	s, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	engine.DataDir, engine.DatabaseURL, engine.Extractor = db.Dir, db.URL, &extractor
	engine.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	if err := s.Open(t.Context(), engine); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(s.Handler())
	t.Cleanup(func() {
		s.Drain()
		server.Close()
		if err := s.Close(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return &service{s, t, server.URL, engine.DataDir}
}

type reply struct {
	t      *testing.T
	what   string
	status int
	header http.Header
	body   []byte
}

// call sends a request such as "GET /stats". Headers come as name, value, name, value.
func (s *service) call(what, body string, headers ...string) reply {
	s.t.Helper()
	method, target, _ := strings.Cut(what, " ")
	if strings.HasPrefix(target, "/") {
		target = s.url + target
	}
	req, err := http.NewRequestWithContext(s.t.Context(), method, target, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	if req.Header.Get("Transfer-Encoding") != "" {
		req.ContentLength = -1
	}
	res, err := http.DefaultTransport.RoundTrip(req) // follows no redirect
	if err != nil {
		s.t.Fatal(err)
	}
	defer res.Body.Close()
	content, err := io.ReadAll(res.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	r := reply{s.t, what, res.StatusCode, res.Header, content}
	checkAgainstSpec(req, r)
	return r
}

// is requires the status and, of a problem, the code.
func (r reply) is(status int, code ...string) reply {
	r.t.Helper()
	if r.status != status || len(code) > 0 && as[struct{ Code string }](r).Code != code[0] {
		r.t.Fatalf("%.80s = %d %.300s, want %d %s", r.what, r.status, r.body, status, code)
	}
	return r
}

func (r reply) hasHeader(name, want string) reply {
	r.t.Helper()
	if got := r.header.Get(name); got != want {
		r.t.Errorf("%s: %s = %q, want %q", r.what, name, got, want)
	}
	return r
}

func (r reply) says(want string) reply {
	r.t.Helper()
	if !bytes.Contains(r.body, []byte(want)) {
		r.t.Errorf("%s = %.600s, want it to say %s", r.what, r.body, want)
	}
	return r
}

func as[T any](r reply) (v T) {
	r.t.Helper()
	if err := json.Unmarshal(r.body, &v); err != nil {
		r.t.Fatalf("%s = %d %s: %v", r.what, r.status, r.body, err)
	}
	return v
}

// A part of a form is a file if it has a file name.
type part struct{ name, filename, content string }

func file(filename, content string) part { return part{"file", filename, content} }

const formType = "multipart/form-data; boundary=frontier"

func form(parts ...part) string {
	var body strings.Builder
	w := multipart.NewWriter(&body)
	_ = w.SetBoundary("frontier")
	for _, p := range parts {
		var field io.Writer
		if p.filename == "" {
			field, _ = w.CreateFormField(p.name)
		} else {
			field, _ = w.CreateFormFile(p.name, p.filename)
		}
		_, _ = io.WriteString(field, p.content)
	}
	_ = w.Close()
	return body.String()
}

func (s *service) post(form string, headers ...string) reply {
	s.t.Helper()
	return s.call("POST /documents/", form, append(headers, "Content-Type", formType)...)
}

// queue uploads to an idle service.
func (s *service) queue(parts ...part) document.Document {
	s.t.Helper()
	return as[document.Document](s.post(form(parts...)).is(http.StatusAccepted))
}

// process uploads, and waits for the end.
func (s *service) process(parts ...part) reply {
	s.t.Helper()
	r := s.post(form(parts...), "Prefer", "wait=25")
	for location := r.header.Get("Location"); r.status == http.StatusAccepted; {
		r = s.call("GET "+location, "", "Prefer", "wait=25")
	}
	return r
}

// hold starts a poll that prefers to wait, and returns once the server holds it.
func (s *service) hold(what string, headers ...string) <-chan reply {
	s.t.Helper()
	before, answered := s.pacer.Load().Held, make(chan reply, 1)
	go func() { answered <- s.call(what, "", append(headers, "Prefer", "wait=25")...) }()
	for s.pacer.Load().Held == before {
		if len(answered) > 0 {
			s.t.Fatalf("%s was not held", what)
		}
		time.Sleep(time.Millisecond)
	}
	return answered
}

func TestBadConfig(t *testing.T) {
	for want, config := range map[string]Config{
		"--braindrive cannot be used with --token": {BrainDrive: true, Token: "secret"},
		`public URL "docs.example.com"`:            {PublicURL: "docs.example.com"},
		`trusted proxy "nginx"`:                    {TrustedProxies: []string{"nginx"}},
		"the token is blank":                       {Token: " \n"},
		"write an origin as":                       {AllowOrigins: []string{"*"}},
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("New(%+v) = %v, want %q", config, err, want)
		}
	}
}

func TestDrainReleasesHoldsAndEndsReadiness(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, idle)
	s.call("GET /health", "").is(http.StatusOK)
	doc := s.queue(file("a.txt", "alpha"))
	poll := s.hold("GET /documents/" + doc.ID)

	s.Drain()
	if hint := (<-poll).is(http.StatusOK).header.Get("Retry-After"); hint == "" {
		t.Error("a released poll has no hint")
	}
	s.call("GET /health", "").is(http.StatusServiceUnavailable, "unavailable")
	s.call("GET /health/live", "").is(http.StatusOK)
}

func TestDrainReleasesAHeldUpload(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, idle)
	list := s.hold("GET /documents/", "If-None-Match", s.call("GET /documents/", "").header.Get("ETag"))
	upload := make(chan reply)
	go func() { upload <- s.post(form(file("a.txt", "alpha")), "Prefer", "wait=25") }()
	(<-list).says("a.txt")

	s.Drain()
	select {
	case r := <-upload:
		r.is(http.StatusAccepted)
	case <-time.After(20 * time.Second):
		t.Errorf("the upload stayed held, and ended with %d", (<-upload).status)
	}
}
