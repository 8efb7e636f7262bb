package api

import (
	"math"
	"net/http"
	"strconv"

	"github.com/bide/bide/cmd/bide/internal/service/answer"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/search"
)

type searchRequest struct {
	Text string `json:"query_text"`
	search.Filter
	History []answer.Turn `json:"chat_history"`
	Config  searchConfig  `json:"config"`
}

type searchConfig struct {
	TopK       int     `json:"top_k"`
	Alpha      float64 `json:"alpha"`
	UseHistory bool    `json:"use_chat_history"`
	brainDriveConfig
}

type searchReply struct {
	Chunks  []document.Passage `json:"chunks"`
	Weak    bool               `json:"weak"`
	Warning string             `json:"warning,omitempty"`
	*brainDriveMembers
}

func (s *Server) search(w http.ResponseWriter, r *http.Request) error {
	req := searchRequest{Config: searchConfig{TopK: search.DefaultTopK, Alpha: search.DefaultAlpha, UseHistory: true}}
	if err := readJSON(w, r, &req); err != nil {
		return err
	}
	if !req.Config.UseHistory {
		req.History = nil
	}
	q := search.Query{Text: req.Text, Filter: req.Filter, TopK: req.Config.TopK, Alpha: req.Config.Alpha}
	found, err := answer.SearchFunc(s.engine.Search).Retrieve(r.Context(), q, req.History)
	if err != nil {
		return err
	}
	reply := searchReply{Chunks: found.Passages, Weak: found.Weak, Warning: found.Warning}
	if s.config.BrainDrive {
		reply.fitBrainDrive()
	}
	return writeJSON(w, http.StatusOK, reply)
}

// The neighbours of a passage that are given on each side.
const (
	defaultNeighbours = 2
	maxNeighbours     = 20
)

func (s *Server) getPassages(w http.ResponseWriter, r *http.Request) error {
	index, err := countIn(r, "around", 0, math.MaxInt32)
	if err != nil {
		return err
	}
	n, err := countIn(r, "context", defaultNeighbours, maxNeighbours)
	if err != nil {
		return err
	}
	passages, err := s.engine.Around(r.Context(), idOf(r), index, n)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, passages)
}

// countIn reads a query parameter that is a whole number from 0 to limit.
func countIn(r *http.Request, name string, fallback, limit int) (int, error) {
	if !r.URL.Query().Has(name) {
		return fallback, nil
	}
	n, err := strconv.Atoi(r.URL.Query().Get(name))
	if err != nil || n < 0 || n > limit {
		return 0, invalidf("%q must be a whole number from 0 to %d.", name, limit)
	}
	return n, nil
}
