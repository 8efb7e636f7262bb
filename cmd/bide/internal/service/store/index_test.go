package store_test

import (
	"cmp"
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

		for name, c := range map[string]struct {
			got  []store.Hit
			want []int64
		}{
			"BM25":                {must(index.Rank(ctx, "default", []string{"wing", "rare"}, 99, 9)), []int64{4, 2, 1, 3}},
			"limit":               {must(index.Rank(ctx, "", []string{"wing", "rare"}, 99, 1)), []int64{4}},
			"collection":          {must(index.Rank(ctx, other, []string{"wing"}, 99, 9)), []int64{11}},
			"phrase":              {must(index.Phrase(ctx, "", "wing flutter", 9)), []int64{1}},
			"phrase elsewhere":    {must(index.Phrase(ctx, other, "wing flutter", 9)), nil},
			"operators are words": {must(index.Phrase(ctx, "", "be or not", 9)), []int64{5}},
		} {
			if got := chunksOf(c.got); !slices.Equal(got, c.want) {
				t.Errorf("%s: got %v, want %v", name, got, c.want)
			}
		}
		all, some := must(index.Frequency(ctx, "", "wings", 9)), must(index.Frequency(ctx, "", "wing", 2))
		if all != 4 || some != 2 {
			t.Errorf("frequencies of %d and %d, want 4 and 2", all, some)
		}
		check(t, s.Delete(ctx, "a"))
		if left := chunksOf(must(index.Rank(ctx, "", []string{"wing"}, 99, 9))); !slices.Equal(left, []int64{11}) {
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
		compare := func(collection string, among []store.Hit) {
			t.Helper()
			among = slices.SortedFunc(slices.Values(among), func(a, b store.Hit) int { return cmp.Compare(b.Score, a.Score) })
			got := must(backend.Nearest(ctx, collection, query, few))
			if !slices.EqualFunc(got, among[:few], func(a, b store.Hit) bool { return math.Abs(a.Score-b.Score) < 0.01 }) {
				t.Errorf("in %q: got %v, want %v", collection, got, among[:few])
			}
		}
		check(t, s.PrepareVectors(ctx, query))
		small := must(s.CreateCollection(ctx, document.Collection{Name: "small"})).ID
		fill("default", many)
		compare("", exact)
		fill(small, few)
		compare("", exact)
		compare(small, exact[many:])
		check(t, s.Delete(ctx, "default"))
		compare("", exact[many:])

		for _, foreign := range []store.Vector{{Model: "n", Values: query.Values}, {Model: "m", Values: []float32{1}}} {
			if hits := must(backend.Nearest(ctx, "", foreign, few)); len(hits) > 0 {
				t.Errorf("%v was compared with other vectors", foreign)
			}
		}
	})
}
