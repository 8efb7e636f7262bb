// Embedding measures chunks a second through bide's encoder and through ONNX Runtime, both in float32 and on all
// cores. They take short turns, so that a machine's changes of pace fall on all alike.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/bide/bide/cmd/bide/bench/internal/python"
	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/embed/kernel"
)

var (
	rounds = flag.Int("rounds", 9, "turns for each encoder")
	name   = flag.String("model", embed.DefaultModel, "a `model` on the hub, with mean pooling and no prefixes")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

type contender struct {
	name  string
	embed func(texts []string) (first []float32, err error)
	rates []float64
}

func run(ctx context.Context) error {
	model, err := embed.Load(ctx, embed.Options{Model: *name})
	if err != nil {
		return err
	}
	contenders := []*contender{{name: "bide, " + kernel.Name(), embed: func(texts []string) ([]float32, error) {
		vectors, err := model.Embed(ctx, texts)
		if err != nil {
			return nil, err
		}
		return vectors[0], nil
	}}}
	for _, setup := range [][2]string{{"onnx", "a chunk to a core"}, {"onnx-batched", "batches of 8"}} {
		peer, err := python.Start(setup[0], *name)
		if err != nil {
			return err
		}
		defer peer.Close()
		contenders = append(contenders, &contender{name: "ONNX Runtime, " + setup[1], embed: peer.Embed})
	}

	texts := chunks(model, 16*runtime.GOMAXPROCS(0))
	if err := warmAndCompare(contenders, texts); err != nil {
		return err
	}
	for range max(*rounds, 1) {
		for _, c := range contenders {
			time.Sleep(100 * time.Millisecond) // for the last one's threads to stop spinning
			start := time.Now()
			if _, err := c.embed(texts); err != nil {
				return err
			}
			c.rates = append(c.rates, float64(len(texts))/time.Since(start).Seconds())
		}
	}
	fmt.Printf("%s, %d chunks of %d to %d tokens, %d cores, median of %d rounds\n\n",
		model.Model(), len(texts), shortest(model), model.MaxTokens(), runtime.GOMAXPROCS(0), len(contenders[0].rates))
	return report(contenders)
}

// chunks returns n texts from half the model's limit to all of it. Speed depends on nothing but their lengths.
func chunks(model embed.Embedder, n int) []string {
	words := strings.Fields("the harbour master logs each tide twice a day and tells ferries when to wait outside")
	r := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, n)
	for i := range texts {
		length := shortest(model) + r.IntN(model.MaxTokens()-shortest(model))
		for longer := ""; model.Tokens(longer) <= length; longer += words[r.IntN(len(words))] + " " {
			texts[i] = longer
		}
	}
	return texts
}

func shortest(model embed.Embedder) int { return model.MaxTokens()/2 + 1 }

// warmAndCompare makes sure that all contenders do the same work.
func warmAndCompare(contenders []*contender, texts []string) error {
	var ours []float32
	for i, c := range contenders {
		vector, err := c.embed(texts)
		if err != nil {
			return err
		}
		if i == 0 {
			ours = vector
		} else if cosine := embed.Dot(ours, vector); !(cosine >= 0.9999) {
			return fmt.Errorf("%s disagrees with bide: the cosine is %f", c.name, cosine)
		}
	}
	return nil
}

func report(contenders []*contender) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "encoder\tchunks/s\trange\tbide's speed")
	for _, c := range contenders {
		ratios := make([]float64, len(c.rates))
		for round, rate := range c.rates {
			ratios[round] = contenders[0].rates[round] / rate
		}
		fmt.Fprintf(table, "%s\t%.1f\t%.1f-%.1f\t%.2fx\n",
			c.name, median(c.rates), slices.Min(c.rates), slices.Max(c.rates), median(ratios))
	}
	return table.Flush()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
