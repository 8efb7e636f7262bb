package api

import (
	"cmp"
	"context"
	"mime"
	"net/http"
	"strconv"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func (s *Server) readJob(ctx context.Context, id string) (bidehttp.Job[document.Document], error) {
	doc, err := s.engine.Document(ctx, id)
	return jobOf(doc), err
}

func jobOf(doc document.Document) bidehttp.Job[document.Document] {
	job := bidehttp.Job[document.Document]{Value: doc, Done: doc.Status.Ended()}
	if doc.ExpectedAt != nil {
		job.ExpectedAt = *doc.ExpectedAt
	}
	if doc.Status == document.Failed {
		job.Failure = &bidehttp.Problem{
			Code: string(doc.ErrorCode), Detail: doc.ErrorMessage, Extra: map[string]any{"document": doc},
		}
	}
	return job
}

func (s *Server) readFeed(ctx context.Context, after string) (bidehttp.Page[document.Event], error) {
	page, err := s.engine.Feed(ctx, after)
	return bidehttp.Page[document.Event]{Items: page.Events, Cursor: page.Cursor, More: page.More}, err
}

func (s *Server) cancelDocument(w http.ResponseWriter, r *http.Request) error {
	doc, err := s.engine.Cancel(r.Context(), idOf(r))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, doc)
}

func (s *Server) retryDocument(w http.ResponseWriter, r *http.Request) error {
	reread, err := strconv.ParseBool(cmp.Or(r.URL.Query().Get("reread"), "false"))
	if err != nil {
		return invalidf(`"reread" must be true or false.`)
	}
	doc, err := s.engine.Retry(r.Context(), idOf(r), reread)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, doc)
}

func (s *Server) deleteDocument(w http.ResponseWriter, r *http.Request) error {
	if err := s.engine.Delete(r.Context(), idOf(r)); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// getFile serves the original. Only a PDF is shown in the browser, so that a citation opens its
// page; an uploaded HTML or SVG file would run its scripts as this site.
func (s *Server) getFile(w http.ResponseWriter, r *http.Request) error {
	file, doc, err := s.engine.File(r.Context(), idOf(r))
	if err != nil {
		return err
	}
	defer file.Close()

	contentType, disposition := "application/octet-stream", "attachment"
	if doc.Type == "pdf" {
		contentType, disposition = "application/pdf", "inline"
	}
	h := w.Header()
	h.Set("Content-Type", contentType)
	h.Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": doc.Filename}))
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cache-Control", "no-store") // or a file would outlast signing out, on the browser's disk
	h.Set("ETag", `"`+doc.ID+`"`)      // a document's bytes never change
	http.ServeContent(w, r, "", doc.CreatedAt, file)
	return nil
}
