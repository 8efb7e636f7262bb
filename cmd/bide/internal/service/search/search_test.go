package search

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

// catModel knows one meaning.
type catModel struct{}

func (catModel) Model() string { return "cats" }

func (catModel) EmbedQuery(_ context.Context, text string) ([]float32, error) {
	switch {
	case strings.Contains(text, "outage"):
		return nil, errors.New("the endpoint is down")
	case strings.Contains(text, "cat"), strings.Contains(text, "kitten"):
		return []float32{1, 0}, nil
	}
	return []float32{0, 1}, nil
}

var corpus = []string{
	"A kitten sleeps.",
	"Schedule, schedule: missing, missing! Part part. III III.",
	"Among many other things that are listed here, see Schedule A, Part III Missing, says the cat.",
	"服务区的停车区用地指\n标基准值如下，使用GPU计算。",
	"東京でデータベースの勉強をしています。",
	"나는 학교에서 한국어를 공부합니다.",
	"ภาษาไทยไม่มีช่องว่าง",
	"Eine universelle Überlagerung der scientiﬁc Straße.",
	"وتساعد في إيجاد حلول فعالة",
	"Invoice INV-2026-0042 for 1e5 units of model A320, after an outage.",
	"Привет, мир. हिन्दी भाषा",
}

func TestSearch(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		ctx := t.Context()
		s := New(db.Open(t, nil), slog.New(slog.DiscardHandler))
		_, err := s.store.Add(ctx, "doc", "default", "sha", 1, func(tx *store.Tx) (err error) {
			for i, text := range corpus {
				values, _ := catModel{}.EmbedQuery(ctx, strings.ReplaceAll(text, "outage", ""))
				err = errors.Join(err, tx.AddChunk(i, document.Chunk{Content: text}, Words(text)),
					tx.AddVector(int64(i+1), store.Vector{Model: "cats", Values: values}))
			}
			return err
		})
		empty, err2 := s.store.CreateCollection(ctx, document.Collection{Name: "empty"})
		if err := errors.Join(err, err2); err != nil {
			t.Fatal(err)
		}

		const none = -1
		for _, c := range []struct {
			Query
			first  int
			warned bool
		}{
			{Query: Query{Text: "cat"}, first: 2},
			{Query: Query{Text: "cat", Alpha: 1}, first: 0},
			{Query: Query{Text: "sleeping cats", Alpha: 0.5}, first: 0},
			{Query: Query{Text: "missing schedule part"}, first: 1},
			{Query: Query{Text: "Schedule A, Part III Missing", Alpha: 0.5}, first: 2}, // against words and meaning
			{Query: Query{Text: "车"}, first: 3},
			{Query: Query{Text: "指标"}, first: 3},
			{Query: Query{Text: "用地指标"}, first: 3},
			{Query: Query{Text: "gpu计算"}, first: 3},
			{Query: Query{Text: "京"}, first: 4},
			{Query: Query{Text: "勉強"}, first: 4},
			{Query: Query{Text: "ﾀﾍﾞｰｽ"}, first: 4},
			{Query: Query{Text: "교"}, first: 5},
			{Query: Query{Text: "학교"}, first: 5},
			{Query: Query{Text: "공부합니"}, first: 5},
			{Query: Query{Text: "ไทย"}, first: 6},
			{Query: Query{Text: "UBERLAGERUNG"}, first: 7},
			{Query: Query{Text: "scientific"}, first: 7},
			{Query: Query{Text: "ايجاد"}, first: 8},
			{Query: Query{Text: "0042"}, first: 9},
			{Query: Query{Text: "a320"}, first: 9},
			{Query: Query{Text: "1e5"}, first: 9},
			{Query: Query{Text: "МИР"}, first: 10},
			{Query: Query{Text: "हिन्दी"}, first: 10},
			{Query: Query{Text: `NEAR("kitten*) AND \ ' & ! :` + "\x00\xff"}, first: 0},
			{Query: Query{Text: strings.Repeat("kitten ", MaxLength/7)}, first: 0},
			{Query: Query{Text: "outage", Alpha: 1}, first: 9, warned: true},
			{Query: Query{Text: "停区"}, first: none},
			{Query: Query{Text: "?"}, first: none},
			{Query: Query{Text: "cat", Alpha: 0.5, Filter: Filter{CollectionID: empty.ID}}, first: none},
		} {
			c.TopK = 1
			result, err := s.Search(ctx, catModel{}, c.Query)
			first := none
			if len(result.Passages) > 0 {
				first = result.Passages[0].Index
			}
			if err != nil || first != c.first || result.Passages == nil || len(result.Passages) > 1 ||
				(result.Warning != "") != c.warned {
				t.Errorf("%.40q with alpha %v: got %+v, %v; want passage %d", c.Text, c.Alpha, result, err, c.first)
			}
		}

		for _, q := range []Query{
			{Text: " ", TopK: 1}, {Text: strings.Repeat("a", MaxLength+1), TopK: 1}, {Text: "a"},
			{Text: "a", TopK: MaxTopK + 1}, {Text: "a", TopK: 1, Alpha: 1.1}, {Text: "a", TopK: 1, Alpha: math.NaN()},
		} {
			if _, err := s.Search(ctx, catModel{}, q); !document.Refused(err, document.Invalid) {
				t.Errorf("%.40q, top %d, alpha %v: %v", q.Text, q.TopK, q.Alpha, err)
			}
		}
		if _, err := s.Search(ctx, catModel{}, Query{Text: "a", TopK: 1, Filter: Filter{CollectionID: "x"}}); !document.Refused(err, document.NotFound) {
			t.Errorf("in an unknown collection: %v", err)
		}
	})
}

func TestCommonTermsGiveWayInALargeStore(t *testing.T) {
	const effort = 100
	frequency := map[string]int{"rare": 3, "usual": effort / 2, "common": effort}
	for query, want := range map[string]string{
		"common usual absent rare": "rare usual",
		"common absent":            "common",
		"absent":                   "",
	} {
		w := weights{terms: strings.Fields(query), effort: effort}
		for _, term := range w.terms {
			w.frequencies = append(w.frequencies, frequency[term])
		}
		if got := w.affordable(); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}
}
