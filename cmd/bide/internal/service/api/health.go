package api

import (
	"context"
	"net/http"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

const readyTimeout = 3 * time.Second

var errDraining = &document.Refusal{
	Reason:     document.Unavailable,
	Message:    "This server is shutting down. Try again in a moment.",
	RetryAfter: time.Second,
}

func (s *Server) healthRoutes() []route {
	return []route{
		{"GET /health", s.handle(s.ready)},
		{"GET /health/live", s.handle(live)},
	}
}

// ready answers 200 while this replica should be sent requests.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) error {
	if s.draining.Err() != nil {
		return errDraining
	}
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if err := s.engine.Ready(ctx); err != nil {
		return err
	}
	return live(w, r)
}

// live answers 200 whatever the database does, since restarting this process would not mend that.
func live(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}
