package search

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const (
	// effort is the most index entries that one query scores, which bounds its time in any store.
	effort   = 12_000
	maxTerms = 64
	// maxPhrase is in words. Nothing longer fits in a chunk.
	maxPhrase = 512
)

// byWords returns the chunks that share words with the query, and those that contain all of it.
func byWords(ctx context.Context, index store.Index, q Query) (ranked, phrase []store.Hit, err error) {
	terms, err := affordable(ctx, index, q.CollectionID, terms(q.Text))
	if err != nil || len(terms) == 0 {
		return nil, nil, err
	}
	if ranked, err = index.Rank(ctx, q.CollectionID, terms, effort, candidates); err != nil {
		return nil, nil, err
	}
	if all := words(q.Text); len(all) <= maxPhrase {
		phrase, err = index.Phrase(ctx, q.CollectionID, strings.Join(all, " "), candidates+1)
	}
	if len(phrase) > candidates { // it is everywhere, so it singles nothing out
		phrase = nil
	}
	return ranked, phrase, err
}

// affordable returns the rarest terms that can be scored within the effort, and at least one if any
// occurs. Those left out are the ones to which BM25 would give the least weight.
func affordable(ctx context.Context, index store.Index, collection string, terms []string) ([]string, error) {
	terms = terms[:min(len(terms), maxTerms)]
	frequency := make(map[string]int, len(terms))
	for _, term := range terms {
		n, err := index.Frequency(ctx, collection, term, effort)
		if err != nil {
			return nil, err
		}
		frequency[term] = n
	}
	terms = slices.DeleteFunc(terms, func(term string) bool { return frequency[term] == 0 })
	slices.SortStableFunc(terms, func(a, b string) int { return cmp.Compare(frequency[a], frequency[b]) })
	total := 0
	for i, term := range terms {
		if total += frequency[term]; total > effort {
			return terms[:i], nil
		}
	}
	return terms, nil
}
