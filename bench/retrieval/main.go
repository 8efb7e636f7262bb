// Retrieval measures how well a running bide service ranks, on two public sets with human labels:
// Cranfield (nDCG@10) and XQuAD (the share of questions whose paragraph comes first). With half of XQuAD
// loaded, it also counts the questions that are called weak.
//
//	go run ./retrieval --server http://127.0.0.1:8000 --data FOLDER
//
// FOLDER holds cranfield/{corpus.jsonl,queries.jsonl,qrels.tsv}, in BEIR's layout, and xquad.*.json.
// Each set is uploaded to a collection of its own, which is deleted afterwards unless --keep is given.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	"slices"
	"strings"
	"text/tabwriter"
)

func main() {
	server := flag.String("server", "http://127.0.0.1:8000", "the service's `URL`")
	token := flag.String("token", os.Getenv("BIDE_TOKEN"), "its token, if it has one")
	data := flag.String("data", "", "the `folder` with the sets")
	keep := flag.Bool("keep", false, "keep the collections, so that the next run need not embed them again")
	flag.Parse()
	if *data == "" {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, service{strings.TrimRight(*server, "/"), *token}, *data, *keep)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

var modes = [...]struct {
	name  string
	alpha *float64
}{{"keywords", new(0.0)}, {"vectors", new(1.0)}, {"both (default)", nil}}

func run(ctx context.Context, s service, data string, keep bool) error {
	sets, err := readSets(data)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "set\tqueries\tsearch\tnDCG@10\trank 1\ttop 5\tweak")
	for _, set := range sets {
		log.Printf("%s: uploading %d texts", set.name, len(set.texts))
		collection, err := s.load(ctx, "retrieval "+set.name, set.texts)
		if !keep && collection != "" {
			defer s.drop(collection)
		}
		if err != nil {
			return err
		}
		for _, mode := range modes {
			var sum scores
			for _, q := range set.queries {
				ranking, weak, err := s.search(ctx, collection, q.text, mode.alpha)
				if err != nil {
					return err
				}
				sum.add(ranking, q.relevant)
				if weak {
					sum.weak++
				}
			}
			n := float64(len(set.queries))
			fmt.Fprintf(table, "%s\t%.0f\t%s\t%.3f\t%.1f%%\t%.1f%%\t%.1f%%\n",
				set.name, n, mode.name, sum.ndcg/n, 100*sum.first/n, 100*sum.top5/n, 100*sum.weak/n)
		}
	}
	for _, set := range sets {
		if set.articles != nil {
			if err := measureWeak(ctx, s, set, keep, table); err != nil {
				return err
			}
		}
	}
	return nil
}

// scores are sums over queries.
type scores struct{ ndcg, first, top5, weak float64 }

func (s *scores) add(ranking, relevant []string) {
	var gain, ideal float64
	for rank := range 10 {
		discount := 1 / math.Log2(float64(rank+2))
		if rank < len(ranking) && slices.Contains(relevant, ranking[rank]) {
			gain += discount
		}
		if rank < len(relevant) {
			ideal += discount
		}
	}
	s.ndcg += gain / ideal
	rank := slices.IndexFunc(ranking, func(id string) bool { return slices.Contains(relevant, id) })
	if rank == 0 {
		s.first++
	}
	if rank >= 0 && rank < 5 {
		s.top5++
	}
}
