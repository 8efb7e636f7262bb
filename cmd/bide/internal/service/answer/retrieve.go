package answer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/search"
)

const (
	contextTurns   = 4
	contextPerTurn = 200 // characters
)

// A SearchFunc runs one query.
type SearchFunc func(context.Context, search.Query) (search.Result, error)

// Retrieve finds passages for a query that comes after the given turns. A follow-up ("and what does it cost?") means
// little alone, while a change of subject is only blurred by what came before. It is hard to tell which one q is, so
// both searches are made and take turns.
func (find SearchFunc) Retrieve(ctx context.Context, q search.Query, history []Turn) (search.Result, error) {
	alone, err := find(ctx, q)
	if err != nil || len(history) == 0 {
		return alone, err
	}
	q.Context = contextOf(history)
	inContext, err := find(ctx, q)
	if err != nil {
		return search.Result{}, err
	}
	first, second := inContext, alone
	if search.StandsAlone(q.Text) {
		first, second = alone, inContext
	}
	merged := alternate(first.Passages, second.Passages)
	return search.Result{
		Passages: merged[:min(len(merged), q.TopK)],
		// Earlier turns match whatever they matched before, so they vouch only for a question that leans on them.
		Weak:    alone.Weak && first.Weak,
		Warning: cmp.Or(alone.Warning, inContext.Warning),
	}, nil
}

// contextOf gives the latest turns newest first, so that what an embedding model cuts off is the oldest.
func contextOf(history []Turn) string {
	var parts []string
	for _, turn := range slices.Backward(latest(history, contextTurns)) {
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
