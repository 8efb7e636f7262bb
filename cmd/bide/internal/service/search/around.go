package search

import (
	"context"
	"slices"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// Around returns a document's passage number index, with up to n of its neighbours on each side, in order.
func (s *Searcher) Around(ctx context.Context, id string, index, n int) ([]document.Passage, error) {
	scope, err := s.store.Scope(ctx, store.Narrowing{Documents: []string{id}})
	if err != nil {
		return nil, err
	}
	chunks, err := s.store.ChunksBetween(ctx, id, index-n, index+n)
	if err != nil {
		return nil, err
	}
	found, err := s.store.Passages(ctx, scope.Within(chunks).Only)
	if err != nil {
		return nil, err
	}
	var passages []document.Passage
	for _, chunk := range chunks {
		if p, ok := found[chunk]; ok {
			passages = append(passages, p)
		}
	}
	if !slices.ContainsFunc(passages, func(p document.Passage) bool { return p.Index == index }) {
		return nil, document.Refuse(document.NotFound, "The document has no passage %d; it may have been replaced.", index)
	}
	return passages, nil
}
