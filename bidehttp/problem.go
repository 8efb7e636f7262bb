package bidehttp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"strings"
	"time"
)

// A Problem is an HTTP error, written as RFC 9457 has it. A server's code returns or serves one,
// and a client finds one in its errors with [errors.As].
type Problem struct {
	Status     int           // the default is 500
	Code       string        // stable, for programs
	Detail     string        // the cause and the cure, for people
	RetryAfter time.Duration // the hint, if any

	Extra map[string]any // further members for a server to write
	Body  []byte         // the reply as a client received it
}

// ErrNotFound is for a Read function to return when there is no such thing. To a client, every 404
// is ErrNotFound.
var ErrNotFound error = &Problem{
	Status: http.StatusNotFound, Code: "not_found", Detail: "Nothing has this id. It may have been deleted.",
}

func (p *Problem) Error() string {
	status := strings.TrimSpace(fmt.Sprint(p.status(), " ", http.StatusText(p.status())))
	if p.Detail == "" {
		return status
	}
	return status + ": " + p.Detail
}

// Is matches [ErrNotFound] and [ErrCursorGone] by their statuses, so that they work on both ends.
func (p *Problem) Is(target error) bool {
	return target == ErrNotFound && p.Status == http.StatusNotFound ||
		target == ErrCursorGone && p.Status == http.StatusGone
}

func (p *Problem) status() int { return cmp.Or(p.Status, http.StatusInternalServerError) }

// ServeHTTP writes the problem. Detail also goes out as "message", where many clients look for it.
func (p *Problem) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	members := map[string]any{
		"status": p.status(), "title": http.StatusText(p.status()),
		"code": p.Code, "detail": p.Detail, "message": p.Detail,
	}
	maps.Copy(members, p.Extra)
	h := w.Header()
	h.Set("Content-Type", "application/problem+json")
	h.Set("Cache-Control", "no-store")
	if p.RetryAfter > 0 {
		setHint(h, p.RetryAfter)
	}
	w.WriteHeader(p.status())
	_ = json.NewEncoder(w).Encode(members) // the status has gone out, and is what matters
}

// ownProblem finds a Problem that this server made. One that it received, as some other server's
// client, is not its answer to give.
func ownProblem(err error) (*Problem, bool) {
	var p *Problem
	ok := errors.As(err, &p)
	return p, ok && p.Body == nil
}

// serveError shows a Problem to the client, and any other error to the log alone.
func serveError(w http.ResponseWriter, r *http.Request, log *slog.Logger, err error) {
	p, ok := ownProblem(err)
	if !ok {
		if !errors.Is(err, context.Canceled) || r.Context().Err() == nil {
			cmp.Or(log, slog.Default()).ErrorContext(r.Context(), "bidehttp: cannot answer a poll",
				"path", r.URL.Path, "error", err)
		}
		p = &Problem{Code: "internal", Detail: "The server could not read this just now. Try again."}
	}
	p.ServeHTTP(w, r)
}
