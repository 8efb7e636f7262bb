// Package search is hybrid search: it finds passages by their words and by their meaning, merges the two rankings,
// and says when nothing matches well.
package search

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// candidates are taken from each ranking, whatever TopK is, so that it does not change the order.
const candidates = MaxTopK

const nothingInScope = "Nothing was searched: no document that is processed and current has that path or one of those ids."

// A Result holds passages, best first.
type Result struct {
	Passages []document.Passage // never nil
	Weak     bool               // none of them matches well
	Warning  string             // what was asked for and could not be done
}

// A Searcher searches one store.
type Searcher struct {
	store     *store.Store
	log       *slog.Logger
	effort    int
	names     names
	baselines sync.Map // float64, by model
}

// New returns a Searcher of s.
func New(s *store.Store, log *slog.Logger) *Searcher {
	return &Searcher{store: s, log: log, effort: defaultEffort}
}

// Search runs a query. With a nil model, it uses keywords only.
func (s *Searcher) Search(ctx context.Context, model Model, q Query) (Result, error) {
	if err := q.check(); err != nil {
		return Result{}, err
	}
	narrowing, err := q.narrowing()
	if err != nil {
		return Result{}, err
	}
	if err := s.names.catchUp(ctx, s.store); err != nil {
		return Result{}, err
	}
	scope, err := s.store.Scope(ctx, narrowing)
	if err != nil {
		return Result{}, err
	}
	if scope.Only != nil && len(scope.Only) == 0 {
		return Result{Passages: []document.Passage{}, Weak: true, Warning: nothingInScope}, nil
	}
	p, err := s.plan(ctx, scope, q)
	if err != nil {
		return Result{}, s.store.Explain(err)
	}
	words, meaning, err := s.match(ctx, model, p, q.Alpha)
	if err != nil {
		return Result{}, s.store.Explain(err)
	}
	if meaning.warning != "" {
		q.Alpha = 0
	}
	found := slices.Concat(chunksOf(words.ranked), chunksOf(meaning.ranked))
	if words.named, err = s.locate(ctx, p.scope, words.named, found); err != nil {
		return Result{}, err
	}
	passages, err := s.load(ctx, merge(words, meaning, q.Alpha).ranked(), q.TopK)
	return Result{
		Passages: passages,
		Weak:     len(passages) == 0 || p.warning != "" || weak(words, meaning),
		Warning:  strings.TrimSpace(p.warning + " " + meaning.warning),
	}, err
}

// match searches in both ways at once, as far as alpha asks for them.
func (s *Searcher) match(
	ctx context.Context, model Model, p plan, alpha float64,
) (words wordMatch, meaning meaningMatch, err error) {
	g, both := errgroup.WithContext(ctx)
	if alpha < 1 {
		g.Go(func() (err error) { words, err = s.byWords(both, p); return err })
	}
	if alpha > 0 {
		g.Go(func() (err error) { meaning, err = s.byMeaning(both, model, p); return err })
	}
	if err = g.Wait(); err == nil && alpha == 1 && (weak(words, meaning) || len(codesIn(p.text)) > 0) {
		words, err = s.byWords(ctx, p) // they may decide whether the match is weak, or be all there is
	}
	return words, meaning, err
}

// load returns the passages of the first n hits whose chunks have not been deleted meanwhile.
func (s *Searcher) load(ctx context.Context, hits []store.Hit, n int) ([]document.Passage, error) {
	passages := []document.Passage{}
	for part := range slices.Chunk(hits, n) {
		found, err := s.store.Passages(ctx, chunksOf(part))
		if err != nil {
			return nil, err
		}
		for _, h := range part {
			if p, ok := found[h.Chunk]; ok && !slices.ContainsFunc(passages, rivalOf(p)) {
				p.Metadata.Score = h.Score
				passages = append(passages, p)
			}
		}
		if len(passages) >= n {
			return passages[:n], nil
		}
	}
	return passages, nil
}

// rivalOf returns a test for passages of another version or reading of p's file. One that arrives during
// a search is not among those that its scope hides, so both may be hit.
func rivalOf(p document.Passage) func(document.Passage) bool {
	return func(other document.Passage) bool {
		samePath := p.Metadata.Path != "" && other.Metadata.Path == p.Metadata.Path && other.CollectionID == p.CollectionID
		return other.ID == p.ID || samePath && other.DocumentID != p.DocumentID
	}
}

func chunksOf(hits []store.Hit) []int64 {
	chunks := make([]int64, len(hits))
	for i, h := range hits {
		chunks[i] = h.Chunk
	}
	return chunks
}
