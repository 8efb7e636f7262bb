package api

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

const (
	maxName        = 200  // characters
	maxDescription = 2000 // characters
)

var colorPattern = regexp.MustCompile(`^#([[:xdigit:]]{3}){1,2}$`)

func (s *Server) readCollections(ctx context.Context, _ string) ([]document.Collection, error) {
	return s.engine.Collections(ctx)
}

func (s *Server) createCollection(w http.ResponseWriter, r *http.Request) error {
	var form struct {
		Name        string `json:"name"`
		Description string `json:"description"`
		Color       string `json:"color"`
	}
	if err := readJSON(w, r, &form); err != nil {
		return err
	}
	c := document.Collection{
		Name:        strings.TrimSpace(form.Name),
		Description: form.Description,
		Color:       cmp.Or(form.Color, document.DefaultColor),
	}
	switch {
	case c.Name == "" || utf8.RuneCountInString(c.Name) > maxName || strings.ContainsFunc(c.Name, unicode.IsControl):
		return invalidf("Give the collection a name of 1 to %d characters, on one line.", maxName)
	case utf8.RuneCountInString(c.Description) > maxDescription || strings.ContainsRune(c.Description, 0):
		return invalidf("Keep the description to %d characters of text.", maxDescription)
	case !colorPattern.MatchString(c.Color):
		return invalidf("Write the color as #RGB or #RRGGBB.")
	}
	c, err := s.engine.CreateCollection(r.Context(), c)
	if err != nil {
		return err
	}
	w.Header().Set("Location", s.baseURL(r)+"/collections/"+c.ID)
	return writeJSON(w, http.StatusCreated, c)
}

func (s *Server) getCollection(w http.ResponseWriter, r *http.Request) error {
	c, err := s.engine.Collection(r.Context(), idOf(r))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, c)
}

func (s *Server) deleteCollection(w http.ResponseWriter, r *http.Request) error {
	if err := s.engine.DeleteCollection(r.Context(), idOf(r)); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
