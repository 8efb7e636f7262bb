package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func TestCollections(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, idle)
	created := s.call("POST /collections/", "\ufeff"+`{"name": " Notes "}`).is(http.StatusCreated)
	location, id := created.header.Get("Location"), as[document.Collection](created).ID
	s.call("GET "+location, "").says(`"name":"Notes"`).says(`"color":"#3B82F6"`)
	s.call("GET /collections/", "").says(`"name":"Notes"`).says(`"name":"default"`)
	s.call("POST /collections/", `{"name": "Notes"}`).is(http.StatusConflict, "conflict")

	doc := s.queue(file("a.txt", "alpha"), part{"collection_id", "", id})
	s.call("GET /documents/?collection_id=default", "").says("[]")
	s.call("GET /documents/?collection_id="+id, "").says(doc.ID)
	s.call("GET /documents/"+doc.ID, "").is(http.StatusOK)

	s.call("DELETE "+location, "").is(http.StatusNoContent)
	s.call("GET "+location, "").is(http.StatusNotFound, "not_found")
	s.call("GET /documents/"+doc.ID, "").is(http.StatusNotFound, "not_found")
	s.call("DELETE /collections/default", "").is(http.StatusConflict, "conflict")
}

func TestDeletingAnEmptyCollectionEndsItsList(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, idle)
	id := as[document.Collection](s.call("POST /collections/", `{"name": "Notes"}`)).ID
	s.call("GET /documents/?collection_id="+id, "").is(http.StatusOK)
	s.call("DELETE /collections/"+id, "").is(http.StatusNoContent)
	s.call("GET /documents/?collection_id="+id, "").is(http.StatusNotFound, "not_found")
}

func TestBadCollections(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, idle)
	long := strings.Repeat("é", 2001)
	for body, want := range map[string]string{
		`{"name": " "}`:                                "a name",
		`{"name": "a\nb"}`:                             "one line",
		`{"name": "` + long + `"}`:                     "200 characters",
		`{"name": "a", "description": "` + long + `"}`: "2000 characters",
		`{"name": "a", "color": "red; background: 0"}`: "#RGB",
		`{"name": 5}`:                                  "cannot be a JSON number",
	} {
		s.call("POST /collections/", body).is(http.StatusUnprocessableEntity, "invalid").says(want)
	}
	for _, body := range []string{"", "name=a", "[]", `{"name": "a"} x`} {
		s.call("POST /collections/", body).is(http.StatusBadRequest, "malformed")
	}
	s.call("POST /collections/", strings.Repeat(" ", maxJSON+1)).is(http.StatusRequestEntityTooLarge, "too_large")
}
