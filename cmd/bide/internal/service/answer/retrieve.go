package answer

import (
	"context"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

const (
	contextTurns   = 4
	contextPerTurn = 200 // characters
)

// A SearchFunc returns the n best passages for a query, best first.
type SearchFunc func(ctx context.Context, query, collectionID string, n int) ([]document.Passage, error)

// Retrieve finds n passages to answer q from. A follow-up ("and what does it cost?") means little
// alone, while a change of subject is only blurred by what came before. There is no telling which
// one q is, so both searches are made and take turns.
func (search SearchFunc) Retrieve(ctx context.Context, q Question, n int) ([]document.Passage, error) {
	alone, err := search(ctx, q.Text, q.CollectionID, n)
	if err != nil || len(q.History) == 0 {
		return alone, err
	}
	inContext, err := search(ctx, withContext(q), q.CollectionID, n)
	if err != nil {
		return nil, err
	}
	merged := alternate(inContext, alone)
	return merged[:min(len(merged), n)], nil
}

// withContext follows the question with the latest turns, newest first, so that what an embedding
// model cuts off is the oldest.
func withContext(q Question) string {
	parts := []string{shorten(q.Text, contextPerTurn)}
	for _, turn := range slices.Backward(latest(q.History, contextTurns)) {
		parts = append(parts, shorten(turn.Content, contextPerTurn))
	}
	return strings.Join(parts, "\n")
}

// alternate takes from each ranking in turn, and each passage once.
func alternate(a, b []document.Passage) []document.Passage {
	merged := []document.Passage{}
	seen := map[string]bool{}
	for rank := range max(len(a), len(b)) {
		for _, ranking := range [][]document.Passage{a, b} {
			if rank < len(ranking) && !seen[ranking[rank].ID] {
				seen[ranking[rank].ID] = true
				merged = append(merged, ranking[rank])
			}
		}
	}
	return merged
}

func latest(history []Turn, n int) []Turn { return history[max(0, len(history)-n):] }

// shorten returns the first n characters of s.
func shorten(s string, n int) string {
	for i := range s {
		if n == 0 {
			return s[:i]
		}
		n--
	}
	return s
}
