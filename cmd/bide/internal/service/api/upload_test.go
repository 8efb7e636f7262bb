package api

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/ingest"
)

// keeps reports whether any file in the data folder starts with text.
func (s *service) keeps(text string) (found bool) {
	err := filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path)
			found = found || strings.HasPrefix(string(content), text)
		}
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return found
}

func TestUploadTakesItsPartsInEitherOrder(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, idle)
	id := as[document.Collection](s.call("POST /collections/", `{"name": "notes"}`)).ID
	in := part{"collection_id", "", id}
	for _, doc := range []document.Document{
		s.queue(file("a.txt", "alpha"), in),
		s.queue(in, part{"path", "", ""}, file("b.txt", "beta")),
	} {
		if doc.CollectionID != id || doc.Duplicate {
			t.Errorf("got %+v", doc)
		}
	}
	if doc := s.queue(file("a.txt", "alpha")); doc.CollectionID != document.DefaultCollection || doc.Duplicate {
		t.Errorf("with no collection: %+v", doc)
	}
}

func TestDuplicateIsSaidOnlyToTheUploader(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, working)
	first := as[document.Document](s.process(file("a.txt", "alpha")).is(http.StatusOK))
	again := as[document.Document](s.post(form(file("copy.txt", "alpha"))).is(http.StatusOK))
	later := as[document.Document](s.call("GET /documents/"+first.ID, ""))
	if again.ID != first.ID || !again.Duplicate || first.Duplicate || later.Duplicate {
		t.Errorf("first %+v\nagain %+v\nlater %+v", first, again, later)
	}
}

func TestRefusedUploadsLeaveNothing(t *testing.T) {
	t.Parallel()
	const limit = 1000
	s := newService(t, Config{}, ingest.Config{MaxUpload: limit})
	small := file("a.txt", "refused")
	sized := func(n int) part { return file("a.txt", "refused"+strings.Repeat("x", n-len("refused"))) }
	whole := form(small)

	for name, test := range map[string]struct {
		form    string
		headers []string
		status  int
		code    string
	}{
		"a byte too many":    {form(sized(limit + 1)), nil, 413, "too_large"},
		"far too large":      {form(sized(8 << 20)), nil, 413, "too_large"},
		"of unknown length":  {form(sized(8 << 20)), []string{"Transfer-Encoding", "chunked"}, 413, "too_large"},
		"an endless field":   {form(small, part{"collection_id", "", sized(2 << 20).content}), []string{"Transfer-Encoding", "chunked"}, 413, "too_large"},
		"unknown collection": {form(small, part{"collection_id", "", "none"}), nil, 404, "not_found"},
		"an unknown field":   {form(small, part{"collection", "", "default"}), nil, 422, "invalid"},
		"a path that climbs": {form(small, part{"path", "", "a/../b"}), nil, 422, "invalid"},
		"no file":            {form(part{"collection_id", "", "default"}), nil, 422, "invalid"},
		"text for a file":    {form(part{"file", "", "refused"}), nil, 422, "invalid"},
		"two files":          {form(small, small), nil, 422, "invalid"},
		"a long name":        {form(file(strings.Repeat("n", 256), "refused")), nil, 422, "invalid"},
		"cut off in a file":  {whole[:strings.Index(whole, "refused")+7], nil, 400, "malformed"},
		"no parts":           {"refused", nil, 400, "malformed"},
	} {
		t.Log(name)
		s.post(test.form, test.headers...).is(test.status, test.code)
	}
	s.call("POST /documents/", "refused", "Content-Type", "text/plain").is(http.StatusUnsupportedMediaType)
	if s.keeps("refused") {
		t.Error("a refused file is still on disk")
	}
	s.call("GET /documents/", "").says("[]")

	if s.queue(sized(limit)); !s.keeps("refused") {
		t.Error("a file at the limit is not on disk")
	}
}

func TestAFullQueueGivesAHint(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, ingest.Config{MaxQueue: 1})
	doc := s.queue(file("a.txt", "alpha"))
	r := s.post(form(file("b.txt", "beta"))).is(http.StatusServiceUnavailable, "queue_full")
	if r.header.Get("Retry-After") == "" || s.keeps("beta") {
		t.Errorf("Retry-After = %q, file kept: %v", r.header.Get("Retry-After"), s.keeps("beta"))
	}
	s.call("DELETE /documents/"+doc.ID, "").is(http.StatusNoContent)
	s.queue(file("b.txt", "beta"))
}

func TestCleanFilename(t *testing.T) {
	for name, want := range map[string]string{
		`C:\Users\me\Report.PDF`: "Report.PDF",
		"../../notes.txt":        "notes.txt",
		"議事録 (1).docx":           "議事録 (1).docx",
		"two\r\nlines\x00.txt":   "two  lines .txt",
		"caf\xe9.txt":            "caf\ufffd.txt",
	} {
		if got, err := cleanFilename(name); got != want || err != nil {
			t.Errorf("cleanFilename(%q) = %q, %v; want %q", name, got, err, want)
		}
	}
}
