// Search times queries against stores of 10,000 and 100,000 chunks, beside the database's own BM25
// over all of a query's words, which is what a plain use of its full-text index would run.
//
//	go run ./search [--chunks 10000,100000] [--database-url URL]
//
// The text is generated, with word frequencies that follow Zipf's law, and so are the stored vectors:
// embedding that much would take half an hour, and their values hardly change the time. Queries are
// embedded by the real model. A PostgreSQL database must be empty, and is left filled.
//
// To compare two versions of bide, fill a folder with the older one's copy of this program (--data), serve a copy
// of the folder with each, and time them side by side:
//
//	go run ./search --services http://127.0.0.1:8001,http://127.0.0.1:8002
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/search"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/postgres"
	"github.com/bide/bide/cmd/bide/internal/service/store/sqlite"
)

func main() {
	sizes := flag.String("chunks", "10000,100000", "the `sizes` of store to time, rising")
	queries := flag.Int("queries", 100, "how many queries to time for each row")
	databaseURL := flag.String("database-url", "", "a PostgreSQL database to use in place of SQLite")
	data := flag.String("data", "", "a `folder` in which to keep the SQLite store for the next run")
	services := flag.String("services", "", "the `URLs` of running services to compare, in place of a store")
	flag.Parse()
	var err error
	if *services != "" {
		err = compare(context.Background(), strings.Split(*services, ","), *queries)
	} else {
		err = run(context.Background(), *sizes, *queries, *databaseURL, *data)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, sizes string, queries int, databaseURL, data string) (err error) {
	if data == "" {
		if data, err = os.MkdirTemp("", "bide-search"); err != nil {
			return err
		}
		defer os.RemoveAll(data)
	}
	model, err := embed.Load(ctx, embed.Options{})
	if err != nil {
		return err
	}
	var backend store.Backend
	if databaseURL == "" {
		backend, err = sqlite.Open(ctx, data)
	} else {
		backend, err = postgres.Open(ctx, databaseURL, slog.Default())
	}
	if err != nil {
		return err
	}
	s, err := store.New(ctx, backend, func(store.Change) {})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "chunks\tsearch\tp50 ms\tp95 ms\tp95 / plain\tsource in top 10")
	for size := range strings.SplitSeq(sizes, ",") {
		chunks, err := strconv.Atoi(size)
		if err != nil {
			return err
		}
		log.Printf("filling the store to %d chunks", chunks)
		if err := fill(ctx, s, model, chunks); err != nil {
			return err
		}
		var plain time.Duration
		for i, way := range ways(s, model) {
			times, found, err := measure(ctx, way, chunks, queries)
			if err != nil {
				return err
			}
			p50, p95 := times[len(times)/2], times[len(times)*95/100]
			if i == 0 {
				plain = p95
			}
			fmt.Fprintf(table, "%d\t%s\t%.1f\t%.1f\t%.2f\t%d%%\n", chunks, way.name, p50.Seconds()*1000,
				p95.Seconds()*1000, float64(p95)/float64(plain), 100*found/queries)
		}
	}
	return nil
}

// A way of searching returns the text of its ten best chunks.
type way struct {
	name   string
	search func(ctx context.Context, text string) ([]string, error)
}

func ways(s *store.Store, model search.Model) []way {
	searcher := search.New(s, slog.Default())
	plain := func(ctx context.Context, text string) (texts []string, err error) {
		hits, err := s.Index().Rank(ctx, store.Scope{}, strings.Fields(text), math.MaxInt32, 10)
		if err != nil {
			return nil, err
		}
		var ids []int64
		for _, h := range hits {
			ids = append(ids, h.Chunk)
		}
		chunks, err := s.Chunks(ctx, ids)
		for _, c := range chunks {
			texts = append(texts, c.Content)
		}
		return texts, err
	}
	ours := func(collection string, alpha float64) func(context.Context, string) ([]string, error) {
		return func(ctx context.Context, text string) (texts []string, err error) {
			result, err := searcher.Search(ctx, model,
				search.Query{Text: text, Filter: search.Filter{CollectionID: collection}, TopK: 10, Alpha: alpha})
			for _, p := range result.Passages {
				texts = append(texts, p.Content)
			}
			return texts, err
		}
	}
	return []way{
		{"plain BM25", plain},
		{"keywords", ours("", 0)},
		{"vectors", ours("", 1)},
		{"both", ours("", search.DefaultAlpha)},
		{"both, in a collection", ours("default", search.DefaultAlpha)},
	}
}

// measure returns the sorted times of n queries, and how many found the chunk that they were drawn from.
func measure(ctx context.Context, w way, chunks, n int) (times []time.Duration, found int, err error) {
	for i := -1; i < n; i++ { // the first warms the caches
		source := (i + 1) * (chunks - 1) / n
		start := time.Now()
		texts, err := w.search(ctx, queryFor(source))
		if err != nil {
			return nil, 0, err
		}
		if i >= 0 {
			times = append(times, time.Since(start))
			if slices.Contains(texts, textOf(source)) {
				found++
			}
		}
	}
	slices.Sort(times)
	return times, found, nil
}
