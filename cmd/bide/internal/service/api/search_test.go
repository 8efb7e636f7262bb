package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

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
	} {
		s.call("POST /search/", body).is(http.StatusUnprocessableEntity, "invalid")
	}
	s.call("POST /search/", `{"query_text": "a", "collection_id": "none"}`).is(http.StatusNotFound, "not_found")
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
