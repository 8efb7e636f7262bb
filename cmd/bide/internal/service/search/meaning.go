package search

import (
	"context"
	"slices"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const embedTimeout = 10 * time.Second

// A Model embeds queries.
type Model interface {
	Model() string
	EmbedQuery(ctx context.Context, text string) ([]float32, error)
}

// A meaningMatch is what a query's vector found.
type meaningMatch struct {
	ranked   []store.Hit // by cosine
	baseline float64     // the cosine of unrelated texts
	bounds   bounds      // of a good match, under this model
	warning  string      // set if the query could not be embedded
}

func (s *Searcher) byMeaning(ctx context.Context, model Model, p plan) (m meaningMatch, err error) {
	if model == nil {
		m.warning = "Searched by keywords only: the server has no embedding model " +
			"(it was started with --model none, or its log says why)."
		return m, nil
	}
	embedding, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	values, err := model.EmbedQuery(embedding, p.withContext())
	if ctx.Err() != nil {
		return m, ctx.Err()
	} else if err != nil {
		s.log.Warn("could not embed a query", "error", err)
		m.warning = "Searched by keywords only: the embedding endpoint failed. The server's log says why."
		return m, nil
	}
	query := store.Vector{Model: model.Model(), Values: values}
	if err := s.store.PrepareVectors(ctx, query); err != nil {
		return m, err
	}
	if m.ranked, err = s.store.Index().Nearest(ctx, p.scope, query, candidates); err != nil || len(m.ranked) == 0 {
		return m, err
	}
	m.baseline, m.bounds = s.baseline(embedding, model), boundsFor(model.Model())
	return m, nil
}

// closeness is the best cosine, on a scale from 0 for unrelated texts to 1 for equal ones.
func (m meaningMatch) closeness() float64 {
	if len(m.ranked) == 0 {
		return 0
	}
	return max(0, m.scale(m.ranked[0].Score))
}

// lag is how much less close than the best a chunk is known to be.
func (m meaningMatch) lag(chunk int64) float64 {
	at := slices.IndexFunc(m.ranked, func(h store.Hit) bool { return h.Chunk == chunk })
	if at < 0 && len(m.ranked) < candidates { // it has no vector yet
		return 0
	} else if at < 0 {
		at = len(m.ranked) - 1
	}
	return m.scale(m.ranked[0].Score) - m.scale(m.ranked[at].Score)
}

func (m meaningMatch) scale(cosine float64) float64 {
	const maxBaseline = 0.98 // of a model that tells nothing apart
	if m.baseline > maxBaseline {
		return 0
	}
	return (cosine - m.baseline) / (1 - m.baseline)
}

// unrelated texts share no subject.
var unrelated = []string{
	"How long should bread dough rise before baking?",
	"The court dismissed the appeal and awarded costs to the tenant.",
	"Which moons of Jupiter are covered in ice?",
	"Replace the brake pads when they are thinner than three millimetres.",
	"Who wrote the libretto of this opera?",
	"Quarterly revenue fell as exports to Asia slowed.",
}

// baseline is the cosine that a model gives to unrelated texts: about 0 for the default, and 0.7 for E5. Measuring
// it gives an unknown model, an endpoint's too, a fair rule for weak matches.
func (s *Searcher) baseline(ctx context.Context, model Model) float64 {
	if known, ok := s.baselines.Load(model.Model()); ok {
		return known.(float64)
	}
	var vectors [][]float32
	var sum, pairs float64
	for _, text := range unrelated {
		v, err := model.EmbedQuery(ctx, text)
		if err != nil {
			return 0 // the next search measures again
		}
		for _, other := range vectors {
			sum, pairs = sum+float64(embed.Dot(v, other)), pairs+1
		}
		vectors = append(vectors, v)
	}
	s.baselines.Store(model.Model(), sum/pairs)
	return sum / pairs
}
