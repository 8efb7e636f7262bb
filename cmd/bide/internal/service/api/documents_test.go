package api

import (
	"mime"
	"net/http"
	"slices"
	"testing"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/stats"
)

func TestADocumentsLife(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, idle)
	cursor := as[bidehttp.Page[document.Event]](s.call("GET /documents/feed", "")).Cursor
	id := s.queue(file("a.txt", "alpha")).ID
	path := "/documents/" + id

	tag := s.call("GET "+path, "").is(http.StatusOK).says(`"queue_position":1`).header.Get("ETag")
	s.call("GET "+path, "", "If-None-Match", tag).is(http.StatusNotModified)
	s.call("GET "+path+"/result", "").is(http.StatusAccepted)

	status, result := s.hold("GET "+path, "If-None-Match", tag), s.hold("GET "+path+"/result")
	batch := s.hold("GET /documents/status?ids=" + id)
	s.call("POST "+path+"/cancel", "").is(http.StatusOK)
	(<-status).is(http.StatusOK).says(`"status":"failed"`).hasHeader("Retry-After", "")
	(<-result).is(http.StatusUnprocessableEntity, "canceled").says(`"document":{"id":"` + id)
	(<-batch).says(`"error_code":"canceled"`)

	s.call("POST "+path+"/retry", "").is(http.StatusOK)
	s.call("GET "+path+"/result", "").is(http.StatusAccepted)

	status = s.hold("GET " + path)
	s.call("DELETE "+path, "").is(http.StatusNoContent)
	(<-status).is(http.StatusNotFound, "not_found")
	s.call("GET /documents/status?ids="+id, "").says(`"missing":["` + id)
	for _, what := range []string{"DELETE " + path, "GET " + path + "/file", "POST " + path + "/retry"} {
		s.call(what, "").is(http.StatusNotFound, "not_found")
	}

	var kinds []document.EventKind
	for _, event := range as[bidehttp.Page[document.Event]](s.call("GET /documents/feed?after="+cursor, "")).Items {
		kinds = append(kinds, event.Kind)
	}
	if want := []document.EventKind{"added", "failed", "retried", "deleted"}; !slices.Equal(kinds, want) {
		t.Errorf("the feed has %v, want %v", kinds, want)
	}
}

func TestFeed(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, idle)
	feed := "GET /documents/feed?after=" + as[bidehttp.Page[document.Event]](s.call("GET /documents/feed", "")).Cursor
	held := s.hold(feed)
	s.queue(file("a.txt", "alpha"))
	(<-held).says(`"event":"added"`)
	newService(t, Config{}, idle).call(feed, "").is(http.StatusGone, "cursor_gone")
}

func TestABadFileFailsItsResult(t *testing.T) {
	t.Parallel()
	newService(t, Config{}, working).process(file("blank.txt", "")).is(http.StatusUnprocessableEntity, "empty")
}

func TestOnlyAPDFIsShownInline(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, idle)
	for name, want := range map[string][2]string{
		"議事録; \"final\".PDF": {"application/pdf", "inline"},
		"page.html":          {"application/octet-stream", "attachment"},
		"picture.svg":        {"application/octet-stream", "attachment"},
	} {
		what := "GET /documents/" + s.queue(file(name, "<script>"+name)).ID + "/file"
		r := s.call(what, "").is(http.StatusOK).says("<script>"+name).
			hasHeader("Content-Type", want[0]).hasHeader("X-Content-Type-Options", "nosniff")
		disposition, params, _ := mime.ParseMediaType(r.header.Get("Content-Disposition"))
		if disposition != want[1] || params["filename"] != name {
			t.Errorf("%s is sent as %s %v", name, disposition, params)
		}
		if r := s.call(what, "", "Range", "bytes=1-6").is(http.StatusPartialContent); string(r.body) != "script" {
			t.Errorf("a range of %s is %q", name, r.body)
		}
	}
}

func TestStatsCountPollsAndDocuments(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, working)
	id := as[document.Document](s.process(file("a.txt", "alpha")).is(http.StatusOK)).ID
	before := as[stats.Report](s.call("GET /stats", "")).Polls.Count
	s.call("GET /documents/"+id, "")
	s.call("POST /search/", `{"query_text": "alpha"}`)

	r := as[stats.Report](s.call("GET /stats", ""))
	if r.Documents.Processed != 1 || r.Processing.Count != 1 || r.Polls.Count != before+1 || len(r.Advice) == 0 {
		t.Errorf("got %+v", r)
	}
	s.call("GET /metrics", "").says(`bide_documents{state="processed"} 1`)
}

func TestStatsCountPollsOverTheRateLimit(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{RateLimit: 0.001}, idle)
	for _, what := range []string{"GET /documents/", "GET /documents/x/", "POST /search/"} {
		s.call(what, "")
	}
	if r, err := s.meter.Report(t.Context()); err != nil || r.Polls.Count != 2 || *r.Polls.ErrorRate != 0.5 {
		t.Errorf("got %+v, %v", r.Polls, err)
	}
}
