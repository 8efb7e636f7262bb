package api

import (
	"errors"
	"net/http"

	"github.com/bide/bide/cmd/bide/internal/service/answer"
)

// brainDriveOrigins are where BrainDrive serves its pages.
var brainDriveOrigins = []string{"http://localhost:5173", "http://127.0.0.1:5173", "http://localhost:3034"}

var errBrainDriveToken = errors.New("--braindrive cannot be used with --token, since the plugin sends none")

// listChatSessions is empty since BrainDrive keeps the chats itself, but the plugin shows an error
// without it.
func listChatSessions(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, []any{})
}

func listEvaluations(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, map[string]any{"runs": []any{}, "total": 0})
}

// brainDriveConfig are the settings of a search that the plugin always sends and bide has no use for. Its
// min_similarity of 0.8 would empty most replies.
type brainDriveConfig struct {
	MaxHistoryTurns int  `json:"max_history_turns"`
	UseHybrid       bool `json:"use_hybrid"`
	ClassifyIntent  bool `json:"use_intent_classification"`
	Transformation  struct {
		Enabled bool     `json:"enabled"`
		Methods []string `json:"methods"`
	} `json:"query_transformation"`
	Filters struct {
		MinSimilarity float64 `json:"min_similarity"`
	} `json:"filters"`
}

// brainDriveMembers are those of a search reply that the plugin reads and bide has no use for.
type brainDriveMembers struct {
	Intent   *struct{} `json:"intent"`
	Metadata struct {
		Queries []string `json:"transformed_queries"`
	} `json:"metadata"`
}

// fitBrainDrive writes each passage's source into its text, which is all that the plugin shows or
// passes to its model.
func (r *searchReply) fitBrainDrive() {
	for i, p := range r.Chunks {
		r.Chunks[i].Content = "Source: " + answer.Source(p.Metadata.Filename, p.Metadata.Page) + "\n\n" + p.Content
	}
	r.brainDriveMembers = new(brainDriveMembers)
	r.Metadata.Queries = []string{}
}
