package search

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// bounds are what a good match reaches in meaning or else in words. Meaning alone would reject rare names, and words
// alone would reject paraphrases.
type bounds struct{ closeness, coverage float64 }

// TestTheBoundsAreTheBestOnTheTuningQuestions chose these.
var (
	withMeaning = bounds{closeness: 0.375, coverage: 0.475} // a cosine of 0.40 under the default model
	wordsAlone  = bounds{closeness: 1, coverage: 0.3}

	// Models spread their cosines differently, even above their baselines. Those not here get the default model's.
	modelBounds = map[string]bounds{
		"paraphrase-multilingual-MiniLM-L12-v2": {closeness: 0.425, coverage: 0.525},
		"e5-small-v2":                           {closeness: 0.25, coverage: 0.55},
	}
)

// boundsFor takes a model's identity, which has its name before an @.
func boundsFor(identity string) bounds {
	name, _, _ := strings.Cut(identity, "@")
	return cmp.Or(modelBounds[path.Base(name)], withMeaning)
}

// weak reports whether nothing matches well.
func weak(words wordMatch, meaning meaningMatch) bool {
	if len(meaning.ranked) == 0 {
		return wordsAlone.weak(words, meaning)
	}
	return meaning.bounds.weak(words, meaning)
}

func (b bounds) weak(words wordMatch, meaning meaningMatch) bool {
	switch {
	case len(words.phrase) > 0, len(words.codes) > 0:
		return false
	case words.codeMissing:
		return true
	case words.hasProperNames, len(words.named) > 0 && words.named[0].share >= b.coverage:
		return false
	}
	return meaning.closeness() < b.closeness && words.coverage < b.coverage
}

const maxProperNames = 4 // in one query

// properName matches two capitalised words or more. Its group is the last two, since the first may only start a sentence.
var properName = regexp.MustCompile(`(?:\p{Lu}[\pL-]+ )*(\p{Lu}[\pL-]+ \p{Lu}[\pL-]+)`)

// hasProperNames reports whether a query has names such as Ilse Varga, and the documents have them all.
func (s *Searcher) hasProperNames(ctx context.Context, scope store.Scope, query string) (has bool, err error) {
	for _, match := range properName.FindAllStringSubmatch(query, maxProperNames) {
		if first, _, _ := strings.Cut(match[1], " "); stopWords[fold(first)] {
			continue
		}
		if chunks, err := s.having(ctx, scope, match[1]); len(chunks) == 0 {
			return false, err
		}
		has = true
	}
	return has, nil
}
