package api

import (
	"net/http"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/answer"
)

func (s *Server) ask(w http.ResponseWriter, r *http.Request) error {
	var q answer.Question
	if err := readJSON(w, r, &q); err != nil {
		return err
	}
	if q.Text = strings.TrimSpace(q.Text); q.Text == "" {
		return invalidf(`There is no question. Send one as "question".`)
	}
	for _, turn := range q.History {
		if turn.Role != answer.User && turn.Role != answer.Assistant {
			return invalidf(`The role of each turn in "history" must be "user" or "assistant".`)
		}
	}
	a, err := s.asker.Start(r.Context(), q, s.baseURL(r))
	if err != nil {
		return err
	}
	w.Header().Set("Location", s.baseURL(r)+"/answers/"+a.ID)
	if !answerEnded(a) {
		w.Header().Set("Retry-After", "1")
		w.Header().Set("Retry-After-Ms", "100") // the first words can come that soon
	}
	return writeJSON(w, http.StatusAccepted, a)
}

func answerEnded(a answer.Answer) bool { return a.Status.Ended() }

func (s *Server) cancelAnswer(w http.ResponseWriter, r *http.Request) error {
	a, err := s.asker.Cancel(r.Context(), idOf(r))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, a)
}

func (s *Server) deleteAnswer(w http.ResponseWriter, r *http.Request) error {
	if err := s.asker.Delete(r.Context(), idOf(r)); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
