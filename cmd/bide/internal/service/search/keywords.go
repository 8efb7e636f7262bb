package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const (
	// defaultEffort is the most index entries that a query's terms may have together. It bounds the query's time.
	defaultEffort = 12_000
	// loneEffort is for a query whose rarest term has more. Past it, the oldest passages go unscored.
	loneEffort = 50_000
	maxTerms   = 64
	// maxPhrase is in words. Nothing longer fits in a chunk.
	maxPhrase = 512

	// coverageSample is how many of the best hits are asked which terms they have.
	coverageSample = 3
	// priorChunks are imagined beside the real ones, since a word is not common for being in one of two passages.
	priorChunks = 20
)

// A wordMatch is what a query's words found.
type wordMatch struct {
	ranked   []store.Hit // by BM25
	coverage float64     // the greatest share of the terms' weight that one of the best has
	phrase   []int64     // chunks that have the whole query, as it was written
	codes    []int64     // chunks that have one of its codes, once for each
	named    []nameMatch

	// codeMissing is set if the query names a code that is nowhere. Its neighbours are then different things.
	codeMissing    bool
	hasProperNames bool
}

func (s *Searcher) byWords(ctx context.Context, p plan) (m wordMatch, err error) {
	index := s.store.Index()
	w, err := s.weigh(ctx, p.scope, terms(p.withContext()))
	if err != nil {
		return m, err
	}
	if m.ranked, err = w.rank(ctx, index, p.scope, candidates); err != nil {
		return m, err
	}
	for _, hit := range m.ranked[:min(len(m.ranked), coverageSample)] {
		found, err := index.TermsIn(ctx, hit.Chunk, w.terms)
		if err != nil {
			return m, err
		}
		m.coverage = max(m.coverage, w.share(found))
	}
	c, isCode := asCode(p.text)
	if !isCode || !c.numeric() { // the parts of 2.3.1 would match 1.2.3.md
		m.named = s.names.match(p.scope, w)
	}
	if isCode {
		m.phrase, err = s.findCode(ctx, p.scope, c)
		if m.codeMissing = len(m.phrase) == 0 && !c.spaced; err != nil || len(m.phrase) > 0 || !c.spaced {
			return m, err
		}
	}
	for _, c := range codesIn(p.text) {
		found, err := s.findCode(ctx, p.scope, c)
		if err != nil {
			return m, err
		}
		m.codes = append(m.codes, found...)
		m.codeMissing = m.codeMissing || len(found) == 0 && c.identifier()
	}
	if m.hasProperNames, err = s.hasProperNames(ctx, p.scope, p.text); err != nil {
		return m, err
	}
	if all := words(p.withContext()); len(m.ranked) > 0 && len(all) <= maxPhrase {
		m.phrase, err = index.Phrases(ctx, p.scope, []string{strings.Join(all, " ")}, candidates+1)
	}
	if len(m.phrase) > candidates { // it is everywhere, so it singles nothing out
		m.phrase, m.coverage = nil, 1
	}
	return m, err
}

// weights say how much each term of a query tells, by how few chunks have it.
type weights struct {
	terms       []string
	frequencies []int // up to effort
	chunks      int   // likewise
	effort      int
}

func (s *Searcher) weigh(ctx context.Context, scope store.Scope, terms []string) (w weights, err error) {
	w.terms, w.effort = terms[:min(len(terms), maxTerms)], s.effort
	w.chunks, w.frequencies, err = s.store.Index().Frequencies(ctx, scope, w.terms, w.effort)
	return w, err
}

// idf is the inverse document frequency of a term, which is greatest for one that no chunk has.
func (w weights) idf(term int) float64 {
	return math.Log(float64(w.chunks+priorChunks) / (float64(w.frequencies[term]) + 0.5))
}

// share is the part of the whole query's weight that some of its terms have.
func (w weights) share(terms []int) float64 {
	var some, all float64
	for _, term := range terms {
		some += w.idf(term)
	}
	for term := range w.terms {
		all += w.idf(term)
	}
	return some / all
}

func (w weights) rank(ctx context.Context, index store.Index, scope store.Scope, limit int) ([]store.Hit, error) {
	terms := w.affordable()
	if len(terms) == 0 {
		return nil, nil
	}
	return index.Rank(ctx, scope, terms, loneEffort, limit)
}

// affordable returns the rarest terms that can be scored within the effort, and at least one if any
// occurs. Those left out are the ones to which BM25 would give the least weight.
func (w weights) affordable() (terms []string) {
	var order []int
	for i, n := range w.frequencies {
		if n > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(w.frequencies[a], w.frequencies[b]) })
	total := 0
	for _, i := range order {
		if total += w.frequencies[i]; total > w.effort {
			break
		}
		terms = append(terms, w.terms[i])
	}
	return terms
}
