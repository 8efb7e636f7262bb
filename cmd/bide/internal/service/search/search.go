// Package search finds passages by their words and by their meaning, and merges the two rankings.
package search

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// The defaults and limits of a [Query].
const (
	DefaultTopK  = 10
	DefaultAlpha = 0.5
	MaxTopK      = 100
	MaxLength    = 10_000 // characters
)

const (
	candidates   = MaxTopK // taken from each ranking, whatever TopK is, so that it does not change the order
	embedTimeout = 10 * time.Second
)

// A Query asks for passages.
type Query struct {
	Text         string
	CollectionID string  // "" for all
	TopK         int     // how many
	Alpha        float64 // the weight of meaning: 0 is keywords only, 1 is vectors only
}

// A Result holds passages, best first.
type Result struct {
	Passages []document.Passage // never nil
	Warning  string             // set if vectors were asked for, and only keywords could be used
}

// A Model embeds queries.
type Model interface {
	Model() string
	EmbedQuery(ctx context.Context, text string) ([]float32, error)
}

// A Searcher searches one store.
type Searcher struct {
	Store  *store.Store
	Model  Model // nil if there is none
	Logger *slog.Logger
}

// Search runs a query.
func (s Searcher) Search(ctx context.Context, q Query) (Result, error) {
	if err := q.check(); err != nil {
		return Result{}, err
	}
	if q.CollectionID != "" {
		if err := s.Store.CheckCollection(ctx, q.CollectionID); err != nil {
			return Result{}, err
		}
	}
	var (
		r       rankings
		warning string
	)
	g, gctx := errgroup.WithContext(ctx)
	if q.Alpha < 1 {
		g.Go(func() (err error) {
			r.keywords, r.phrase, err = byWords(gctx, s.Store.Index(), q)
			return err
		})
	}
	if q.Alpha > 0 {
		g.Go(func() (err error) {
			r.vectors, warning, err = s.byMeaning(gctx, q)
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return Result{}, s.Store.Explain(err)
	}
	if warning != "" && q.Alpha == 1 {
		q.Alpha = 0
		result, err := s.Search(ctx, q)
		result.Warning = warning
		return result, err
	}
	passages, err := s.load(ctx, r.merge(q.Alpha), q.TopK)
	return Result{Passages: passages, Warning: warning}, err
}

func (q Query) check() error {
	switch length := utf8.RuneCountInString(q.Text); {
	case strings.TrimSpace(q.Text) == "":
		return document.Refuse(document.Invalid, "The query is empty; give some words to search for.")
	case length > MaxLength:
		return document.Refuse(document.Invalid,
			"The query has %d characters and the limit is %d; shorten it.", length, MaxLength)
	case q.TopK < 1 || q.TopK > MaxTopK:
		return document.Refuse(document.Invalid, "top_k must be from 1 to %d, not %d.", MaxTopK, q.TopK)
	case !(q.Alpha >= 0 && q.Alpha <= 1):
		return document.Refuse(document.Invalid,
			"alpha must be from 0 (keywords only) to 1 (vectors only), not %v.", q.Alpha)
	}
	return nil
}

// byMeaning returns a warning in place of hits if the query cannot be embedded.
func (s Searcher) byMeaning(ctx context.Context, q Query) (hits []store.Hit, warning string, err error) {
	if s.Model == nil {
		return nil, "Searched by keywords only: the server has no embedding model " +
			"(it was started with --model none, or its log says why).", nil
	}
	embedding, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	values, err := s.Model.EmbedQuery(embedding, q.Text)
	if ctx.Err() != nil {
		return nil, "", ctx.Err()
	} else if err != nil {
		s.Logger.Warn("could not embed a query", "error", err)
		return nil, "Searched by keywords only: the embedding endpoint failed. The server's log says why.", nil
	}
	query := store.Vector{Model: s.Model.Model(), Values: values}
	if err := s.Store.PrepareVectors(ctx, query); err != nil {
		return nil, "", err
	}
	hits, err = s.Store.Index().Nearest(ctx, q.CollectionID, query, candidates)
	return hits, "", err
}

// load returns the passages of the first n hits whose chunks have not been deleted meanwhile.
func (s Searcher) load(ctx context.Context, hits []store.Hit, n int) ([]document.Passage, error) {
	passages := []document.Passage{}
	for part := range slices.Chunk(hits, n) {
		ids := make([]int64, len(part))
		for i, h := range part {
			ids[i] = h.Chunk
		}
		found, err := s.Store.Passages(ctx, ids)
		if err != nil {
			return nil, err
		}
		for _, h := range part {
			if p, ok := found[h.Chunk]; ok {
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
