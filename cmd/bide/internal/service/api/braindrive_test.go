package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
)

const pluginSearch = `{"query_text": "When does the ferry leave?", "collection_id": %q, "chat_history": [],
	"config": {"use_chat_history": true, "max_history_turns": 3, "top_k": 7, "use_hybrid": true, "alpha": 0.5,
		"use_intent_classification": true, "query_transformation": {"enabled": true, "methods": []},
		"filters": {"min_similarity": 0.8}}}`

// The calls that the Chat With Docs plugin makes, in its order and as a browser sends them.
func TestThePluginsTenCalls(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{BrainDrive: true}, working)
	second := httptest.NewServer(s.HealthHandler())
	defer second.Close()

	const origin = "http://localhost:5173"
	plugin := func(what, body string, headers ...string) reply {
		t.Helper()
		method, target, _ := strings.Cut(what, " ")
		s.call("OPTIONS "+target, "", "Origin", origin, "Access-Control-Request-Method", method).
			is(http.StatusNoContent).hasHeader("Access-Control-Allow-Methods", method)
		headers = append(headers, "Origin", origin, "Sec-Fetch-Site", "cross-site", "Authorization", "Bearer host's")
		return s.call(what, body, headers...).
			hasHeader("Access-Control-Allow-Origin", origin).hasHeader("Access-Control-Allow-Credentials", "true")
	}

	plugin("GET /health", "", "Host", "localhost:8000").is(http.StatusOK)
	plugin("GET "+second.URL+"/health", "", "Host", "localhost:8080").is(http.StatusOK)
	plugin("GET /collections/", "").is(http.StatusOK)
	create := `{"name": "Travel", "description": "Timetables", "color": "#0f0"}`
	collection := as[document.Collection](plugin("POST /collections/", create).is(http.StatusCreated)).ID
	plugin("GET /documents/?collection_id="+collection, "").says("[]")
	plugin("GET /chat/sessions", "").says("[]")

	pdf := extracttest.PDF("Welcome aboard.", "Ferry departures: noon and dusk.")
	upload := form(file("時刻表.pdf", string(pdf)), part{"collection_id", "", collection})
	path := "/documents/" + as[document.Document](plugin("POST /documents/", upload, "Content-Type", formType)).ID
	for s.call("GET "+path+"/result", "", "Prefer", "wait=25").status == http.StatusAccepted {
		t.Log("still processing")
	}
	plugin("GET "+path, "").says(`"status":"processed"`).says(`"original_filename":"時刻表.pdf"`)
	plugin("GET /collections/", "").says(`"document_count":1`)

	plugin("POST /search/", fmt.Sprintf(pluginSearch, collection)).
		says(`"content":"Source: 時刻表.pdf, page 2\n\nFerry departures`).says(`"intent":null`).says(`"transformed_queries":[]`)
	plugin("DELETE "+path, "").is(http.StatusNoContent)
	plugin("POST /search/", fmt.Sprintf(pluginSearch, collection)).says(`"chunks":[]`)

	plugin("GET /api/evaluation/runs?limit=10", "").says(`{"runs":[],"total":0}`)
	plugin("POST /collections/", create).is(http.StatusConflict).says(`"message":"`)
}
