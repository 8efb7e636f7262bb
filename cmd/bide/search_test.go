package main

import (
	"fmt"
	"net/http"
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

func TestSearchTellsAWrongValueFromAWrongServer(t *testing.T) {
	invalid := &bidehttp.Problem{Status: http.StatusUnprocessableEntity, Code: "invalid", Detail: "Too many."}
	runAgainst(t.Context(), invalid.ServeHTTP, "search", "tea", "--top-k", "999").
		want(t, exitUsage, "", "bide: Too many.")

	collections := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `[{"id":"1","name":"legal"}]`) }
	runAgainst(t.Context(), collections, "search", "tea", "--collection", "lgeal").
		want(t, exitUsage, "", "there are: legal")

	runAgainst(t.Context(), http.NotFound, "search", "tea").want(t, exitGaveUp, "", "the document service?")
}
