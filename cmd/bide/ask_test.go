package main

import (
	"fmt"
	"net/http"
	"testing"
)

func TestAskPrintsTheAnswerOrElseItsPassages(t *testing.T) {
	const source = "\n[1] a.pdf, page 2\n   /a#page=2\n"
	for _, c := range []struct {
		answer, stdout string
		code           int
	}{
		{`"status":"processed","generated":true,"text":"Tea [1]."`, "Tea [1].\n" + source, exitDone},
		{`"status":"failed","generated":true,"text":"Te"`, "Te\n" + source, exitFailed},
		{
			`"status":"failed","generated":true`,
			"No answer was written. These are the best passages.\n" + source + "   We drink tea.\n", exitFailed,
		},
	} {
		service := func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"id":"1",%s,"citations":[
				{"number":1,"document_filename":"a.pdf","page":2,"content":"We drink tea.","url":"/a#page=2"}]}`, c.answer)
		}
		runAgainst(t.Context(), service, "ask", "What do we drink?").want(t, c.code, c.stdout)
	}
}
