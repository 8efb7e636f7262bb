package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/bide/bide/bidehttp"
)

func TestSearchPassesOnTheServicesWarning(t *testing.T) {
	service := func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"chunks":[{"content":"Tea","metadata":{"document_filename":"a.pdf","page":2}}],
			"warning":"Keywords only."}`)
	}
	runAgainst(t.Context(), service, "search", "tea").
		want(t, exitDone, "1. a.pdf, page 2\n   Tea\n\n", "warning: Keywords only.")
}

func TestSearchAndAskNarrowAndSayWhenTheMatchIsWeak(t *testing.T) {
	service := func(w http.ResponseWriter, r *http.Request) {
		const filter = `"document_ids":["d1","d2"],"path":"team"`
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost && !strings.Contains(string(body), filter) {
			t.Errorf("sent %s", body)
		}
		fmt.Fprint(w, `{"weak":true,"chunks":[{"content":"Tea","metadata":{"document_path":"team/a.md"}}],
			"id":"1","status":"processed","text":"No.","citations":[{"number":1,"document_path":"team/a.md","url":"/a"}]}`)
	}
	for command, want := range map[string]string{"search": "1. team/a.md\n   Tea\n\n", "ask": "No.\n\n[1] team/a.md\n   /a\n"} {
		runAgainst(t.Context(), service, command, "coffee", "--path", "team", "--document", "d1", "--document", "d2").
			want(t, exitDone, want, "nothing matches well")
	}
}

func TestSearchTellsAWrongValueFromAWrongServer(t *testing.T) {
	invalid := &bidehttp.Problem{Status: http.StatusUnprocessableEntity, Code: "invalid", Detail: "Too many."}
	runAgainst(t.Context(), invalid.ServeHTTP, "search", "tea", "--top-k", "999").
		want(t, exitUsage, "", "bide: Too many.")

	unknown := &bidehttp.Problem{Status: http.StatusNotFound, Code: "not_found", Detail: "No such document."}
	for _, command := range []string{"search", "ask"} {
		runAgainst(t.Context(), unknown.ServeHTTP, command, "tea", "--document", "d1").
			want(t, exitUsage, "", "bide: No such document.")
	}

	collections := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `[{"id":"1","name":"legal"}]`) }
	runAgainst(t.Context(), collections, "search", "tea", "--collection", "lgeal").
		want(t, exitUsage, "", "there are: legal")

	runAgainst(t.Context(), http.NotFound, "search", "tea").want(t, exitGaveUp, "", "the document service?")
}
