package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/answer"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/search"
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

func (s *Server) findPassages(ctx context.Context, text, collectionID string, n int) ([]document.Passage, error) {
	result, err := s.engine.Search(ctx,
		search.Query{Text: text, CollectionID: collectionID, TopK: n, Alpha: search.DefaultAlpha})
	return result.Passages, err
}

// recheckAnswers makes held polls look again now and then: a writer that dies announces nothing.
func (s *Server) recheckAnswers() {
	for tick := time.Tick(answer.Abandoned / 6); ; {
		select {
		case <-tick:
			s.answers.ChangedAll()
		case <-s.draining.Done():
			return
		}
	}
}
