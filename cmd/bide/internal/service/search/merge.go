package search

import (
	"cmp"
	"slices"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// rankings are the hits of each kind for one query.
type rankings struct{ keywords, vectors, phrase []store.Hit }

// merge adds up the scores of each chunk. Keywords and vectors together give from 0 to 1, and the
// exact phrase gives 1 more, so whoever pastes a sentence gets that sentence first.
func (r rankings) merge(alpha float64) []store.Hit {
	scores := map[int64]float64{}
	add := func(hits []store.Hit, weight float64) {
		if len(hits) == 0 {
			return
		}
		// A chunk that missed a full list may have come just behind the last; in a short list
		// the missing ones did not match at all.
		best, floor := hits[0].Score, hits[len(hits)-1].Score
		if len(hits) < candidates {
			floor = min(floor, 0)
		}
		for _, h := range hits {
			share := 1.0
			if best > floor {
				share = (h.Score - floor) / (best - floor)
			}
			scores[h.Chunk] += weight * share
		}
	}
	add(r.keywords, 1-alpha)
	add(r.vectors, alpha)
	for _, h := range r.phrase {
		scores[h.Chunk]++
	}

	merged := make([]store.Hit, 0, len(scores))
	for chunk, score := range scores {
		merged = append(merged, store.Hit{Chunk: chunk, Score: score})
	}
	slices.SortFunc(merged, func(a, b store.Hit) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Chunk, b.Chunk))
	})
	return merged
}
