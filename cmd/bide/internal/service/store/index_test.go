package store_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

func chunksOf(hits []store.Hit) []int64 {
	ids := make([]int64, len(hits))
	for i, h := range hits {
		ids[i] = h.Chunk
	}
	return ids
}

func addChunks(texts ...string) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		for i, text := range texts {
			if err := tx.AddChunk(i, document.Chunk{Content: text}, text); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestWords(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		ctx, s := t.Context(), db.Open(t, nil)
		other := must(s.CreateCollection(ctx, document.Collection{Name: "other"})).ID
		check(t, add(t, s, "default", "a", addChunks(
			"wing flutter",
			"wings and wings and wings",
			"a wing among a great many other words",
			"rare word",
			"to be or not", "filler", "filler", "filler", "filler", "filler")))
		check(t, add(t, s, other, "b", addChunks("flutter wing")))
		index := s.Index()

		all := store.Scope{}
		rank := func(scope store.Scope, effort, limit int, terms ...string) []int64 {
			return chunksOf(must(index.Rank(ctx, scope, terms, effort, limit)))
		}
		phrases := func(scope store.Scope, phrases ...string) []int64 {
			return slices.Sorted(slices.Values(must(index.Phrases(ctx, scope, phrases, 9))))
		}

		for name, c := range map[string]struct{ got, want []int64 }{
			"BM25":                {rank(store.Scope{Collection: "default"}, 99, 9, "wing", "rare"), []int64{4, 2, 1, 3}},
			"limit":               {rank(all, 99, 1, "wing", "rare"), []int64{4}},
			"the newest":          {rank(all, 2, 9, "wing"), []int64{11, 3}},
			"collection":          {rank(store.Scope{Collection: other}, 99, 9, "wing"), []int64{11}},
			"only":                {rank(all.Within([]int64{11, 3, 4}), 99, 9, "wing"), []int64{11, 3}},
			"hidden":              {rank(all.Without([]int64{11, 2}), 99, 9, "wing"), []int64{1, 3}},
			"only and hidden":     {rank(all.Within([]int64{1, 3}).Without([]int64{1}), 99, 9, "wing"), []int64{3}},
			"none":                {rank(all.Within(nil), 99, 9, "wing"), nil},
			"phrase":              {phrases(all, "wing flutter"), []int64{1}},
			"either phrase":       {phrases(all, "wing flutter", "rare words"), []int64{1, 4}},
			"phrase elsewhere":    {phrases(store.Scope{Collection: other}, "wing flutter"), nil},
			"operators are words": {phrases(all, "be or not"), []int64{5}},
		} {
			if !slices.Equal(c.got, c.want) {
				t.Errorf("%s: got %v, want %v", name, c.got, c.want)
			}
		}
		for _, c := range []struct {
			scope store.Scope
			limit int
			want  string
		}{
			{all, 99, "11 [4 0]"},
			{all, 2, "2 [2 0]"},
			{store.Scope{Collection: other}, 99, "1 [1 0]"},
			{all.Without([]int64{1}), 99, "10 [3 0]"},
		} {
			chunks, frequencies, err := index.Frequencies(ctx, c.scope, []string{"wings", "absent"}, c.limit)
			if got := fmt.Sprint(chunks, frequencies); got != c.want || err != nil {
				t.Errorf("counting in %v up to %d: got %s, %v; want %s", c.scope, c.limit, got, err, c.want)
			}
		}
		if got := must(index.TermsIn(ctx, 1, []string{"rare", "wings", "flutter"})); !slices.Equal(got, []int{1, 2}) {
			t.Errorf("the first chunk has the terms %v", got)
		}
		must(s.Delete(ctx, "a"))
		if left := rank(all, 99, 9, "wing"); !slices.Equal(left, []int64{11}) {
			t.Errorf("after a delete: %v", left)
		}
	})
}

func TestNearest(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		const size, many, few = 12, 300, 15
		ctx := t.Context()
		backend := must(db.Backend(ctx))
		if db.URL != "" {
			// PostgreSQL would not bother with HNSW for so few rows, nor run out of patience with it.
			backend.Reader().SetMaxOpenConns(1)
			must(backend.Reader().Exec(`SET enable_sort = off; SET hnsw.max_scan_tuples = 1`))
		}
		s := must(store.New(ctx, backend, func(store.Change) {}))
		defer s.Close()
		random := rand.New(rand.NewPCG(1, 2))
		vector := func() store.Vector {
			values, norm := make([]float32, size), 0.0
			for i := range values {
				values[i] = float32(random.NormFloat64())
				norm += float64(values[i] * values[i])
			}
			for i := range values {
				values[i] /= float32(math.Sqrt(norm))
			}
			return store.Vector{Model: "m", Values: values}
		}
		query := vector()
		var exact []store.Hit
		fill := func(collection string, n int) {
			check(t, add(t, s, collection, collection, addChunks(make([]string, n)...)))
			ids := must(s.Unembedded(ctx, collection, "m"))
			must(s.Update(ctx, collection, func(tx *store.Tx) error {
				for _, id := range ids {
					v, hit := vector(), store.Hit{Chunk: id}
					for i, x := range v.Values {
						hit.Score += float64(x * query.Values[i])
					}
					exact = append(exact, hit)
					check(t, tx.AddVector(id, v))
				}
				return nil
			}))
		}
		compare := func(scope store.Scope, among []store.Hit) {
			t.Helper()
			among = slices.SortedFunc(slices.Values(among), func(a, b store.Hit) int { return cmp.Compare(b.Score, a.Score) })
			got := must(backend.Nearest(ctx, scope, query, few))
			if !slices.EqualFunc(got, among[:few], func(a, b store.Hit) bool { return math.Abs(a.Score-b.Score) < 0.01 }) {
				t.Errorf("in %v: got %v, want %v", scope, got, among[:few])
			}
		}
		check(t, s.PrepareVectors(ctx, query))
		small := must(s.CreateCollection(ctx, document.Collection{Name: "small"})).ID
		fill("default", many)
		compare(store.Scope{}, exact)
		fill(small, few)
		compare(store.Scope{}, exact)
		compare(store.Scope{Collection: small}, exact[many:])
		compare(store.Scope{}.Within(chunksOf(exact[50:90])), exact[50:90])
		compare(store.Scope{}.Without(chunksOf(exact[:200])), exact[200:])
		must(s.Delete(ctx, "default"))
		check(t, s.ClearDiscarded(ctx))
		compare(store.Scope{}, exact[many:])

		for _, foreign := range []store.Vector{{Model: "n", Values: query.Values}, {Model: "m", Values: []float32{1}}} {
			if hits := must(backend.Nearest(ctx, store.Scope{}, foreign, few)); len(hits) > 0 {
				t.Errorf("%v was compared with other vectors", foreign)
			}
		}
	})
}
