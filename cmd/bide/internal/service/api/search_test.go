package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/answer"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func newLibrary(t *testing.T, config Config) *service {
	s := newService(t, config, working)
	s.process(file("lighthouse.txt", "The lighthouse stands forty metres high.")).is(http.StatusOK)
	s.process(file("ferry.txt", "The ferry leaves at noon.")).is(http.StatusOK)
	return s
}

func TestSearch(t *testing.T) {
	t.Parallel()
	s := newLibrary(t, Config{})
	history := `"chat_history": [{"role": "user", "content": "Tell me about the lighthouse"}]`
	for body, want := range map[string]string{
		`{"query_text": "ferry", "collection_id": null, "config": null}`:                  "ferry.txt",
		`{"query_text": "ferry noon lighthouse", "config": {"top_k": 1}}`:                 "ferry.txt",
		`{"query_text": "volcano", "config": {"alpha": 0}}`:                               "",
		`{"query_text": "Tall?", "config": {"top_k": 1}, ` + history + `}`:                "lighthouse.txt",
		`{"query_text": "Tall?", "config": {"use_chat_history": false}, ` + history + `}`: "",
	} {
		var got []string
		for _, p := range as[struct{ Chunks []document.Passage }](s.call("POST /search/", body).is(http.StatusOK)).Chunks {
			got = append(got, p.Metadata.Filename)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s finds %q, want %q", body, got, want)
		}
	}
	for _, body := range []string{
		`{}`,
		`{"query_text": "` + strings.Repeat("long ", 100_000) + `"}`,
		`{"query_text": "a", "config": {"top_k": -1}}`,
		`{"query_text": "a", "config": {"alpha": 2}}`,
		`{"query_text": "a", "document_ids": []}`,
	} {
		s.call("POST /search/", body).is(http.StatusUnprocessableEntity, "invalid")
	}
	s.call("POST /search/", `{"query_text": "a", "collection_id": "none"}`).is(http.StatusNotFound, "not_found")
}

func TestAnUnknownFieldIsRefusedByName(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, idle)
	for _, c := range []struct{ route, body, name string }{
		{"search", `{"query_text": "a", "document_id": "d"}`, "document_id"},
		{"search", `{"query_text": "a", "collection": "c"}`, "collection"},
		{"search", `{"query_text": "a", "top_k": 3}`, "top_k"},
		{"search", `{"query_text": "a", "config": {"filters": {"author": "x"}}}`, "author"},
		{"search", `{"query_text": "a", "document_ids": "d"}`, "document_ids"},
		{"answers", `{"question": "a", "chat_history": []}`, "chat_history"},
	} {
		s.call("POST /"+c.route, c.body).is(http.StatusUnprocessableEntity, "invalid").says(`\"` + c.name + `\"`)
	}
	s.call("POST /search/", `{"query_text": "a"} {}`).is(http.StatusBadRequest)
	s.call("POST /search/", fmt.Sprintf(pluginSearch, "default")).is(http.StatusOK)
}

func TestACitationOpensInItsContext(t *testing.T) {
	t.Parallel()
	s := newLibrary(t, Config{})
	filler := strings.Repeat("The sea is calm today. ", 200)
	id := as[document.Document](s.process(file("log.txt", filler+"The ferry sank. "+filler))).ID
	a := as[answer.Answer](s.call("POST /answers/", `{"question": "ferry", "document_ids": ["`+id+`"]}`))
	if len(a.Citations) == 0 || a.Citations[0].DocumentID != id || a.Weak || !strings.Contains(a.Warning, "keywords only") {
		t.Fatalf("got %+v", a)
	}
	cited, route := a.Citations[0], "GET /documents/"+id+"/passages"
	got := as[[]document.Passage](s.call(fmt.Sprint(route, "?context=1&around=", cited.Index), "").is(http.StatusOK))
	if len(got) != 3 || got[0].Index != cited.Index-1 || got[1].Content != cited.Content {
		t.Errorf("around passage %d: %+v", cited.Index, got)
	}
	if got := as[[]document.Passage](s.call(route, "")); len(got) != 3 || got[0].Index != 0 {
		t.Errorf("by default: %+v", got)
	}
	s.call(route+"?around=999", "").is(http.StatusNotFound, "not_found")
	s.call(route+"?context=21", "").is(http.StatusUnprocessableEntity, "invalid")
	s.call("GET /documents/none/passages", "").is(http.StatusNotFound, "not_found")
}

func TestAnAnswerCanBeStoppedAndErased(t *testing.T) {
	t.Parallel()
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"la"}}]}`+"\n\n")
			w.(http.Flusher).Flush()
			time.Sleep(20 * time.Millisecond)
		}
	}))
	defer chat.Close() // which waits for the service to hang up
	s := newLibrary(t, Config{Chat: answer.NewModel(chat.URL+"/v1", "small", "")})
	at := s.call("POST /answers/", `{"question": "ferry"}`).is(http.StatusAccepted).header.Get("Location")
	s.call("POST "+at+"/cancel", "").is(http.StatusOK).says(`"error_code":"canceled"`)
	s.call("GET "+at, "").says(`"error_code":"canceled"`)
	s.call("DELETE "+at, "").is(http.StatusNoContent)
	s.call("GET "+at, "").is(http.StatusNotFound)
}

func TestAnswerGrowsByPolling(t *testing.T) {
	t.Parallel()
	pieces := make(chan string)
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for piece := range pieces {
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%q}}]}\n\n", piece)
			w.(http.Flusher).Flush()
		}
		fmt.Fprint(w, `data: {"choices":[{"finish_reason":"stop"}]}`+"\n\n")
	}))
	defer chat.Close()
	s := newLibrary(t, Config{Chat: answer.NewModel(chat.URL+"/v1", "small", "")})

	started := s.call("POST /answers/", `{"question": "When does the ferry leave?"}`).is(http.StatusAccepted)
	poll := "GET " + started.header.Get("Location")
	last := s.call(poll, "").is(http.StatusOK)
	after := func(step func()) reply {
		held := s.hold(poll, "If-None-Match", last.header.Get("ETag"))
		step()
		last = (<-held).is(http.StatusOK)
		return last
	}
	after(func() { pieces <- "At" }).says(`"text":"At"`)
	after(func() { pieces <- " noon [1]." }).says(`"text":"At noon [1]."`).says(`"status":"processing"`)
	after(func() { close(pieces) }).says(`"status":"processed"`).hasHeader("Retry-After", "")

	s.call("GET "+as[answer.Answer](last).Citations[0].URL, "").says("The ferry leaves at noon.")
}

func TestAnswerWithNoModel(t *testing.T) {
	t.Parallel()
	s := newLibrary(t, Config{})
	started := s.call("POST /answers/", `{"question": "ferry"}`).is(http.StatusAccepted)
	s.call("GET "+started.header.Get("Location"), "").says(`"generated":false`).says("ferry.txt")

	s.call("GET /answers/none", "").is(http.StatusNotFound, "not_found")
	for _, body := range []string{`{"question": " "}`, `{"question": "a", "history": [{"role": "system"}]}`} {
		s.call("POST /answers/", body).is(http.StatusUnprocessableEntity, "invalid")
	}
}
