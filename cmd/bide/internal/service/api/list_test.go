package api

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func at(path string) part { return part{"path", "", path} }

func pathsOf(r reply) (paths []string) {
	for _, doc := range as[[]document.Document](r.is(http.StatusOK)) {
		paths = append(paths, doc.Path)
	}
	return paths
}

func TestListFiltersAndPages(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, idle)
	all := []string{"team/hr/a.md", "team/hr2/b.md", "team/hr.md", "team/hr", "c_%.md"}
	for _, path := range slices.Backward(all) {
		if doc := s.queue(file("a.md", path), at("./"+path)); path == "team/hr.md" {
			s.call("POST /documents/"+doc.ID+"/cancel", "")
		}
	}
	pathless := s.queue(file("b.md", "b"))
	if got := pathsOf(s.call("GET /documents/?no_path=true", "")); !slices.Equal(got, []string{""}) {
		t.Errorf("no_path: got %q", got)
	}
	s.call("DELETE /documents/"+pathless.ID, "").is(http.StatusNoContent)

	for query, want := range map[string][]string{
		"":                                     all,
		"path=team/hr/":                        {"team/hr/a.md", "team/hr"},
		"path=c_%25.md":                        {"c_%.md"},
		"path=TEAM":                            nil,
		"status=failed":                        {"team/hr.md"},
		"status=failed,uploaded&path=team":     all[:4],
		"collection_id=default&limit=1000":     all,
		"collection_id=&status=&path=&limit=1": all[:1],
	} {
		if got := pathsOf(s.call("GET /documents/?"+query, "")); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}

	var seen []string
	for next := "?limit=2"; next != ""; {
		page := s.call("GET /documents/"+next, "")
		seen = append(seen, pathsOf(page)...)
		for _, doc := range as[[]document.Document](page) {
			s.call("DELETE /documents/"+doc.ID, "").is(http.StatusNoContent)
		}
		next, _, _ = strings.Cut(strings.TrimPrefix(page.header.Get("Link"), "<"), ">")
	}
	if !slices.Equal(seen, all) {
		t.Errorf("the pages have %q", seen)
	}
}

func TestWhatARouteDoesNotKnowIsRefusedByName(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{BrainDrive: true}, idle)
	for what, want := range map[string]string{
		"GET /documents/?state=failed":                  "state",
		"GET /documents/?status=done":                   "done",
		"GET /documents/?status=failed&status=uploaded": "more than once",
		"GET /documents/?limit=0":                       "limit",
		"GET /documents/?limit=1&after=x":               "after",
		"GET /documents/?no_path=false":                 "no_path",
		"GET /documents/?versions=some":                 "versions",
		"GET /documents/?path=a/../b":                   "a/../b",
		"GET /documents/feed?cursor=x":                  "cursor",
		"POST /documents/?collection_id=x":              "collection_id",
		"POST /documents/x/retry?reread=please":         "reread",
		"DELETE /collections/x?dry_run=true":            "dry_run",
	} {
		s.call(what, "").is(http.StatusUnprocessableEntity, "invalid").says(want)
	}
	s.call("GET /api/evaluation/runs?limit=50", "").is(http.StatusOK)
}

func TestVersionsOverHTTP(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, working)
	old := "/documents/" + as[document.Document](s.process(file("a.txt", "alpha"), at("a.txt"))).ID
	tag := s.call("GET "+old, "").header.Get("ETag")
	fresh := "/documents/" + as[document.Document](s.process(at("a.txt"), file("a.txt", "beta"))).ID
	s.call("GET "+old, "", "If-None-Match", tag).is(http.StatusOK).says(`"replaced_at"`)
	s.call("GET "+old+"/file", "").says("alpha")
	s.call("POST "+old+"/move", `{"path": "b.txt"}`).is(http.StatusConflict)
	s.call("POST "+fresh+"/move", `{}`).is(http.StatusUnprocessableEntity)
	s.call("POST "+fresh+"/move", `{"path": "new/b.txt"}`).is(http.StatusOK).says(`"original_filename":"b.txt"`)

	both := []string{"new/b.txt", "new/b.txt"}
	for what, want := range map[string][]string{"/documents/": both[:1], "/documents/?versions=all": both, old + "/versions": both} {
		if got := pathsOf(s.call("GET "+what, "")); !slices.Equal(got, want) {
			t.Errorf("%s has %q", what, got)
		}
	}
	s.call("POST "+fresh+"/retry?reread=true", "").is(http.StatusOK).says(`"status":"uploaded"`)
	s.call("POST "+old+"/restore", "").is(http.StatusOK).says(`"version":3`)
}

func TestCollectionsCanBeFollowed(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, idle)
	follow := func() <-chan reply {
		return s.hold("GET /collections/", "If-None-Match", s.call("GET /collections/", "").header.Get("ETag"))
	}
	held := follow()
	location := s.call("POST /collections/", `{"name": "Notes"}`).header.Get("Location")
	(<-held).is(http.StatusOK).says("Notes")
	s.call("GET /collections/", "").says("Notes")

	held = follow()
	s.call("DELETE "+location, "")
	if left := as[[]document.Collection]((<-held).is(http.StatusOK)); len(left) != 1 {
		t.Errorf("got %+v", left)
	}
}
