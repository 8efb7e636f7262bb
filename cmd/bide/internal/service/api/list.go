package api

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/ingest"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const maxPage = 1000 // documents

var statuses = []document.Status{document.Uploaded, document.Processing, document.Processed, document.Failed}

// listDocuments serves a whole list as a poll, and a page of one as a plain reply.
func (s *Server) listDocuments(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	if !query.Has("limit") {
		s.lists.ServeHTTP(w, r)
		return nil
	}
	filter, err := parseFilter(query)
	if err != nil {
		return err
	}
	limit, err := strconv.Atoi(query.Get("limit"))
	if err != nil || limit < 1 || limit > maxPage {
		return invalidf(`"limit" must be a number from 1 to %d.`, maxPage)
	}
	filter.Limit = limit + 1
	docs, err := s.engine.Documents(r.Context(), filter)
	if err != nil {
		return err
	}
	if len(docs) > limit {
		docs = docs[:limit]
		query.Set("after", store.ListCursor(docs[limit-1]))
		w.Header().Set("Link", "<?"+query.Encode()+`>; rel="next"`)
		w.Header().Add("Access-Control-Expose-Headers", "Link")
	}
	return writeJSON(w, http.StatusOK, docs)
}

func queryOf(r *http.Request) string { return r.URL.RawQuery }

func (s *Server) readList(ctx context.Context, rawQuery string) ([]document.Document, error) {
	query, _ := url.ParseQuery(rawQuery) // checkQuery has passed it
	filter, err := parseFilter(query)
	if err != nil {
		return nil, err
	}
	return s.engine.Documents(ctx, filter)
}

func parseFilter(query url.Values) (f ingest.Filter, err error) {
	f.Collection, f.After = query.Get("collection_id"), query.Get("after")
	if path := query.Get("path"); path != "" {
		if f.Path, err = document.ParsePath(path); err != nil {
			return f, err
		}
	}
	for _, word := range strings.FieldsFunc(query.Get("status"), func(r rune) bool { return r == ',' }) {
		status := document.Status(strings.TrimSpace(word))
		if !slices.Contains(statuses, status) {
			return f, invalidf(`"status" cannot be %.100q. It takes uploaded, processing, processed and failed.`, word)
		}
		if !slices.Contains(f.Statuses, status) {
			f.Statuses = append(f.Statuses, status)
		}
	}
	if f.NoPath = query.Has("no_path"); f.NoPath && query.Get("no_path") != "true" {
		return f, invalidf(`"no_path" can only be "true".`)
	}
	if f.AllVersions = query.Has("versions"); f.AllVersions && query.Get("versions") != "all" {
		return f, invalidf(`"versions" can only be "all".`)
	}
	return f, nil
}
