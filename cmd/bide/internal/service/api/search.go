package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/bide/bide/cmd/bide/internal/service/answer"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/search"
)

type searchRequest struct {
	Text         string        `json:"query_text"`
	CollectionID string        `json:"collection_id"`
	History      []answer.Turn `json:"chat_history"`
	Config       searchConfig  `json:"config"`
}

type searchConfig struct {
	TopK       int     `json:"top_k"`
	Alpha      float64 `json:"alpha"`
	UseHistory bool    `json:"use_chat_history"`
}

type searchReply struct {
	Chunks  []document.Passage `json:"chunks"`
	Warning string             `json:"warning,omitempty"`
	*brainDriveMembers
}

func (s *Server) search(w http.ResponseWriter, r *http.Request) error {
	req := searchRequest{Config: searchConfig{TopK: search.DefaultTopK, Alpha: search.DefaultAlpha, UseHistory: true}}
	if err := readJSON(w, r, &req); err != nil {
		return err
	}
	q := answer.Question{Text: req.Text, CollectionID: req.CollectionID}
	if req.Config.UseHistory {
		q.History = req.History
	}

	var reply searchReply
	find := answer.SearchFunc(func(ctx context.Context, text, collectionID string, n int) ([]document.Passage, error) {
		result, err := s.engine.Search(ctx,
			search.Query{Text: text, CollectionID: collectionID, TopK: n, Alpha: req.Config.Alpha})
		reply.Warning = cmp.Or(reply.Warning, result.Warning)
		return result.Passages, err
	})
	passages, err := find.Retrieve(r.Context(), q, req.Config.TopK)
	if err != nil {
		return err
	}
	reply.Chunks = append([]document.Passage{}, passages...)
	if s.config.BrainDrive {
		reply.fitBrainDrive()
	}
	return writeJSON(w, http.StatusOK, reply)
}
