package search

import (
	"cmp"
	"slices"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// Keywords and vectors together score from 0 to 1. Bonuses come on top.
const (
	exactBonus = 1.0 // so that whoever pastes a sentence or a code gets it first
	codeBonus  = 0.5 // for a code among other words, which still have their say
)

// Some passage always wins each ranking, if only by an incidental word or as the least unrelated. So a ranking gets
// its whole weight only if its best is good, and less in proportion.
const (
	fullCoverage  = 0.75
	fullCloseness = 0.375
	leastTrust    = 0.1 // keeps a ranking's order however poor it is
)

func trust(best, full float64) float64 { return min(1, max(leastTrust, best/full)) }

// scores are by chunk.
type scores map[int64]float64

func merge(words wordMatch, meaning meaningMatch, alpha float64) scores {
	s := scores{}
	for chunk, share := range shares(meaning.ranked, meaning.baseline) {
		s[chunk] += alpha * trust(meaning.closeness(), fullCloseness) * share
	}
	if alpha == 1 {
		return s
	}
	for chunk, share := range shares(words.ranked, 0) {
		// If a passage lacks some of the query and is far from it in meaning, the words that it has are a coincidence.
		lag := min(1, meaning.lag(chunk)/fullCloseness)
		coincidence := lag * lag * (1 - words.coverage)
		s[chunk] += (1 - alpha) * trust(words.coverage, fullCoverage) * (1 - coincidence) * share
	}
	for _, chunk := range words.phrase {
		s[chunk] += exactBonus
	}
	for _, chunk := range words.codes {
		s[chunk] += codeBonus
	}
	for _, name := range words.named {
		for _, chunk := range name.chunks {
			s[chunk] += (1 - alpha) * name.share * name.share // squared, so that one word of many counts for little
		}
		if name.whole {
			s[slices.MaxFunc(name.chunks, func(a, b int64) int { return cmp.Compare(s[a], s[b]) })] += exactBonus
		}
	}
	return s
}

// shares scales a ranking's scores to run from 0 to 1. Unrelated chunks score noMatch.
func shares(hits []store.Hit, noMatch float64) scores {
	s := scores{}
	if len(hits) == 0 {
		return s
	}
	// A chunk that missed a full list may have come just behind the last; in a short list
	// the missing ones did not match at all.
	best, floor := hits[0].Score, hits[len(hits)-1].Score
	if len(hits) < candidates {
		floor = min(floor, noMatch)
	}
	for _, h := range hits {
		if s[h.Chunk] = 1; best > floor {
			s[h.Chunk] = (h.Score - floor) / (best - floor)
		}
	}
	return s
}

func (s scores) ranked() []store.Hit {
	hits := make([]store.Hit, 0, len(s))
	for chunk, score := range s {
		hits = append(hits, store.Hit{Chunk: chunk, Score: score})
	}
	slices.SortFunc(hits, func(a, b store.Hit) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Chunk, b.Chunk))
	})
	return hits
}
