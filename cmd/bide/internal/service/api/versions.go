package api

import (
	"net/http"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func (s *Server) listVersions(w http.ResponseWriter, r *http.Request) error {
	docs, err := s.engine.Versions(r.Context(), idOf(r))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, docs)
}

func (s *Server) restoreDocument(w http.ResponseWriter, r *http.Request) error {
	doc, err := s.engine.Restore(r.Context(), idOf(r))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, doc)
}

func (s *Server) moveDocument(w http.ResponseWriter, r *http.Request) error {
	var form struct {
		Path string `json:"path"`
	}
	if err := readJSON(w, r, &form); err != nil {
		return err
	}
	path, err := document.ParsePath(form.Path)
	if err != nil {
		return err
	}
	doc, err := s.engine.Move(r.Context(), idOf(r), path)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, doc)
}
