package search

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

// A topicModel gives texts on one topic the same vector, and any other two the cosine baseline.
type topicModel struct{ baseline float64 }

func (m topicModel) Model() string { return fmt.Sprint("topics", m.baseline) }

func (m topicModel) EmbedQuery(_ context.Context, text string) ([]float32, error) {
	topics := slices.Concat(unrelated, []string{"hotel|accommodation", "KX", "printer|Tolkien|2.3.9|7.6.5|7730|anzibar", "nowhere", ""})
	v := make([]float32, len(topics)+1)
	v[len(topics)] = float32(math.Sqrt(m.baseline))
	v[slices.IndexFunc(topics, func(topic string) bool {
		return slices.ContainsFunc(strings.Split(topic, "|"), func(sign string) bool { return strings.Contains(text, sign) })
	})] = float32(math.Sqrt(1 - m.baseline))
	return v, nil
}

// A library is a Searcher of documents whose ids are their paths.
type library struct {
	*Searcher
	t     *testing.T
	model Model
	db    *sql.DB
}

func newLibrary(t *testing.T, db storetest.Database, model Model, files ...[]string) library {
	backend, err := db.Backend(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	s, err := store.New(t.Context(), backend, func(store.Change) {})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	l := library{New(s, slog.New(slog.DiscardHandler)), t, model, backend.Writer()}
	for _, file := range files {
		l.add(file[0], file[1:]...)
	}
	return l
}

func (l library) add(id string, texts ...string) {
	ctx := l.t.Context()
	_, err := l.store.Add(ctx, id, "default", id, 1, func(tx *store.Tx) (err error) {
		tx.Path, tx.Filename = id, path.Base(id)
		for i, text := range texts {
			err = errors.Join(err, tx.AddChunk(i, document.Chunk{Content: text}, Words(text)))
		}
		return errors.Join(err, tx.Announce(document.EventAdded))
	})
	if err == nil {
		_, err = l.db.ExecContext(ctx, `UPDATE documents SET path = id`)
	}
	if err == nil && l.model != nil {
		chunks, _ := l.store.ChunksOf(ctx, []string{id})
		_, err = l.store.Update(ctx, id, func(tx *store.Tx) (err error) {
			for i, chunk := range chunks {
				values, _ := l.model.EmbedQuery(ctx, texts[i])
				err = errors.Join(err, tx.AddVector(chunk, store.Vector{Model: l.model.Model(), Values: values}))
			}
			return err
		})
	}
	if err != nil {
		l.t.Fatal(err)
	}
}

// find returns a result, and the names of its documents in order.
func (l library) find(q Query) (Result, []string) {
	l.t.Helper()
	q.TopK = MaxTopK
	result, err := l.Search(l.t.Context(), l.model, q)
	if err != nil {
		l.t.Fatalf("%q: %v", q.Text, err)
	}
	var names []string
	for _, p := range result.Passages {
		names = append(names, strings.TrimSuffix(p.Metadata.Filename, ".md"))
	}
	return result, slices.Compact(names)
}

var office = [][]string{
	{"team/hr/limits.md", "The hotel limit is 120 euros a night."},
	{"team/hr2/paper.md", "Transformers spend their time in attention."},
	{"team/setup.md", "npm install mammoth", "Then go test -race, as Ilse Varga does."},
	{"pumps/aurora.md", "This pump allows wet running."},
	{"pumps/north.md", "The Borealis pump is for running when wet."},
	{"pumps/Borealis-notes.md", "A pump needs oil."},
	{"parts/c.md", "KX-4471-C"},
	{"parts/b.md", "Order the seal KX-4471-B from the depot, with its spring."},
	{"parts/joined.md", "Certified to ISO9001, with the lid ZT90X."},
	{"row.md", "2 3 1"},
	{"longer.md", "1.2.3.1 and 2.3.1.4"},
	{"changes.md", "Many faults were mended in the release v2.3.1."},
	{"QP-7730-A.md", "Tighten to 12 Nm."},
	{"notes-5.6.7.md", "Several crashes are gone."},
	{"ZanzibarPolicies2026.md", "Nothing of note.", "Nor here."},
}

func TestWhatComesFirstAndWhatIsWeak(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		l := newLibrary(t, db, topicModel{0.75}, office...) // as high as E5's
		const weak = ""
		for query, want := range map[string]string{
			"How much may I spend on accommodation?": "limits",
			"How do I install the printer driver?":   weak,
			"Tolkien notes":                          weak,
			"Tolkien":                                weak,
			"Ilse Varga":                             "setup",
			"Summarise Ilse Varga's work for Tolkien and his printer": "setup",
			"KX4471B":                               "b",
			"kx-4471b":                              "b",
			"KX 4471 B":                             "b",
			"Where do I buy a KX4471B?":             "b",
			"KX-4471-Z":                             weak,
			"Where do I order the seal KX-4471-Z?":  weak,
			"The hotel limit for Q3, on 2026-01-05": "limits",
			"QP7730A":                               "QP-7730-A",
			"Which torque suits QP7730A?":           "QP-7730-A",
			"5.6.7":                                 "notes-5.6.7",
			"7.6.5":                                 weak,
			"summarise the Zanzibar policies":       "ZanzibarPolicies2026",
			"ZT-90-X":                               "joined",
			"ISO 9001":                              "joined",
			"2.3.1":                                 "changes",
			"What is new in 2.3.1?":                 "changes",
			"2.3.9":                                 weak,
			"zanzibar":                              "ZanzibarPolicies2026",
			"Zanzibar policy 2026":                  "ZanzibarPolicies2026",
			"aurora.md":                             "aurora",
			`"running wet nowhere"`:                 weak,
		} {
			result, names := l.find(Query{Text: query, Alpha: DefaultAlpha})
			if len(names) == 0 || result.Weak != (want == weak) || want != weak && names[0] != want {
				t.Errorf("%q: got %v, and weak is %t; want %q first", query, names, result.Weak, want)
			}
		}
		for _, alpha := range []float64{0, 1} {
			for query, want := range map[string]bool{
				"Ilse Varga": false, "KX4471B": false, "KX-4471-Z": true, "install a printer driver": true,
			} {
				if result, _ := l.find(Query{Text: query, Alpha: alpha}); result.Weak != want {
					t.Errorf("%q with alpha %v: weak is %t", query, alpha, result.Weak)
				}
			}
		}
	})
}

func TestOperatorsAndFiltersBindBothRankings(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		l := newLibrary(t, db, topicModel{}, office...)
		pumps := Filter{Path: "pumps/"}
		for _, c := range []struct {
			Query
			want string
		}{
			{Query{Text: `"wet running"`}, "aurora"},
			{Query{Text: `pump “wet running”`}, "aurora"},
			{Query{Text: `"KX4471B" "spring"`}, "b"},
			{Query{Text: `"QP7730A"`}, "QP-7730-A"},
			{Query{Text: `"Borealis notes"`}, "Borealis-notes"},
			{Query{Text: `pump -Borealis`, Filter: pumps}, "aurora"},
			{Query{Text: `-"wet running" pump -oil`, Filter: pumps}, "north"},
			{Query{Text: `pump`, Context: `"wet running" -oil`, Filter: pumps}, "Borealis-notes aurora north"},
			{Query{Text: `go test -race`, Filter: Filter{Path: "team/setup.md"}}, "setup"},
			{Query{Text: "pump", Filter: Filter{Path: "team/hr"}}, "limits"},
			{Query{Text: "zanzibar", Filter: Filter{DocumentIDs: []string{"row.md", "parts/c.md"}}}, "c row"},
			{Query{Text: "pump", Filter: Filter{DocumentIDs: []string{"row.md", "parts/c.md"}, Path: "parts"}}, "c"},
		} {
			c.Alpha = DefaultAlpha
			result, names := l.find(c.Query)
			if slices.Sort(names); strings.Join(slices.Compact(names), " ") != c.want || result.Warning != "" {
				t.Errorf("%+v: got %v %s, want %s", c.Query, names, result.Warning, c.want)
			}
		}
		if result, _ := l.find(Query{Text: "go test -race"}); result.Passages[0].Index != 1 {
			t.Errorf("an option was read as an exclusion: %+v", result)
		}
		if result, names := l.find(Query{Text: "pump", Filter: Filter{Path: "team/h"}}); names != nil || result.Warning == "" {
			t.Errorf("with a path that no file has: %+v", result)
		}
		for reason, filter := range map[document.Reason]Filter{
			document.NotFound: {DocumentIDs: []string{"row.md", "none"}},
			document.Invalid:  {Path: "../team"},
		} {
			if _, err := l.Search(t.Context(), nil, Query{Text: "a", TopK: 1, Filter: filter}); !document.Refused(err, reason) {
				t.Errorf("%+v: got %v", filter, err)
			}
		}
	})
}

func TestWhatIsNoOperator(t *testing.T) {
	for _, query := range []string{
		`a 3" pipe or a 5" one`, "at -20 degrees", "run it with --verbose", "tar -x", "well-known", "a - b",
		"what is `ls -la \"x\"`?", `an "open quote`, `""`, `"?"`,
	} {
		if found := operators(query); len(found) > 0 {
			t.Errorf("%s: got %+v", query, found)
		}
	}
}

func TestNamesFollowTheFeed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		ctx, l := t.Context(), newLibrary(t, db, nil, []string{"alpha.md", "text"})
		finds := func(when, query string, want int) {
			t.Helper()
			if _, names := l.find(Query{Text: query}); len(names) != want {
				t.Errorf("%s: %q finds %v", when, query, names)
			}
		}
		finds("at first", "alpha", 1)
		l.add("beta.md", "text")
		finds("after an upload", "beta", 1)
		_, err := l.store.Update(ctx, "beta.md", func(tx *store.Tx) error {
			tx.Filename = "gamma.md"
			return tx.Announce(document.EventRetried)
		})
		finds("after a rename", "beta", 0)
		finds("after a rename", "gamma", 1)
		l.add("delta.md", "text")
		_, deleting := l.store.Delete(ctx, "alpha.md")
		if err := errors.Join(err, deleting, l.store.PruneFeed(ctx, 0)); err != nil {
			t.Fatal(err)
		}
		finds("after the feed was pruned", "delta", 1)
		finds("after a delete", "alpha", 0)
	})
}

func TestACommonWordFindsOldAndNewDocuments(t *testing.T) {
	t.Parallel()
	const effort = 200
	l := newLibrary(t, storetest.SQLite(t), nil,
		[]string{"old.md", "pump pump pump"},
		append([]string{"filler.md"}, slices.Repeat([]string{"pump a b"}, effort)...),
		[]string{"new.md", "pump pump"})
	l.effort = effort
	if _, names := l.find(Query{Text: "pump"}); !slices.Equal(names, []string{"old", "new", "filler"}) {
		t.Errorf("got %v", names)
	}
}

func TestACommonCodeFindsNewDocuments(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, storetest.SQLite(t), nil,
		append([]string{"filler.md"}, slices.Repeat([]string{"KX-4471-B and 2.3.1, among other words"}, 600)...),
		[]string{"new.md", "KX-4471-B 2.3.1"})
	for _, query := range []string{"KX-4471-B", "2.3.1"} {
		if _, names := l.find(Query{Text: query}); names[0] != "new" {
			t.Errorf("%s: got %v", query, names)
		}
	}
}

func TestANameIsFoundAmongItsNamesakes(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, storetest.SQLite(t), nil)
	for i := range candidates {
		l.add(fmt.Sprint(i, "/readme.md"), "text")
	}
	l.add("last/readme.md", "text")
	if _, names := l.find(Query{Text: "readme", Filter: Filter{Path: "last"}}); len(names) != 1 {
		t.Errorf("got %v", names)
	}
}

func TestMeaningBeatsStrayWordsWithTheDefaultModel(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, storetest.SQLite(t), realModel(t, embed.DefaultModel),
		[]string{"travel.md", "The hotel limit is 120 euros a night. Book trains in second class. Keep all receipts."},
		[]string{"paper.md", "Transformers spend much of their time in attention. A sparse variant may lower this cost."},
		[]string{"setup.md", "npm install mammoth", "Then go test -race, as Ilse Varga does."},
		[]string{"pump.md", "This pump allows wet running."})
	for query, want := range map[string]string{
		"How much may I spend on accommodation?":      "travel",
		"Give a short account of Ilse Varga's career": "setup",
	} {
		if result, names := l.find(Query{Text: query, Alpha: DefaultAlpha}); result.Weak || names[0] != want {
			t.Errorf("%q: got %v, and weak is %t", query, names, result.Weak)
		}
	}
	result, _ := l.find(Query{Text: "How do I install the printer driver?", Alpha: DefaultAlpha})
	if score := result.Passages[0].Metadata.Score; !result.Weak || score > 0.5 {
		t.Errorf("for what nothing covers, weak is %t and the best score %.2f", result.Weak, score)
	}
}
