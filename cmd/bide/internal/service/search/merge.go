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

// fullCoverage is the share of a query that the best keyword hit must have for keywords to get their whole weight.
// Some passage always wins on keywords, if only by one incidental word.
const fullCoverage = 0.75

// scores are by chunk.
type scores map[int64]float64

func merge(words wordMatch, meaning meaningMatch, alpha float64) scores {
	s := scores{}
	s.add(meaning.ranked, meaning.baseline, alpha)
	if alpha == 1 {
		return s
	}
	s.add(words.ranked, 0, (1-alpha)*min(1, words.coverage/fullCoverage))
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

// add scales a ranking's scores to run from 0 to weight. Unrelated chunks score noMatch.
func (s scores) add(hits []store.Hit, noMatch, weight float64) {
	if len(hits) == 0 {
		return
	}
	// A chunk that missed a full list may have come just behind the last; in a short list
	// the missing ones did not match at all.
	best, floor := hits[0].Score, hits[len(hits)-1].Score
	if len(hits) < candidates {
		floor = min(floor, noMatch)
	}
	for _, h := range hits {
		share := 1.0
		if best > floor {
			share = (h.Score - floor) / (best - floor)
		}
		s[h.Chunk] += weight * share
	}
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
