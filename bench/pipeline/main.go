// Pipeline measures the time from upload to searchable, and peak memory, for PDFs of 1 to 400 pages: the real
// bide serve against a tuned Python pipeline and against plain sentence-transformers. All have the same model,
// precision and chunk size, build a keyword index too, and are warm. Only bide has an upload and a queue to
// pay for.
//
// It needs Linux, to read the memory of processes.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/bide/bide/cmd/bide/bench/internal/python"
)

const defaultFiles = "ligatures.pdf,table-layoff-notices.pdf,german-maths-117-pages.pdf,manual-400-pages.pdf"

var (
	folder  = flag.String("documents", "", "the folder that holds the PDFs")
	files   = flag.String("files", defaultFiles, "the PDFs, smallest first")
	peers   = flag.String("peers", "onnx,sentence-transformers", "the Python pipelines")
	against = flag.String("against", "", "other binaries of bide to race, such as an earlier release")
	rounds  = flag.Int("rounds", 3, "turns for each pipeline on each file; five times as many on the smallest")
)

// settle is the pause before each turn, in which the last one's background work ends.
const settle = 500 * time.Millisecond

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

type pipeline struct {
	name   string
	pid    int
	ingest func(path string) (chunks int, err error)
}

func run(ctx context.Context) error {
	if *folder == "" {
		return errors.New("name the folder of PDFs with -documents")
	}
	var pipelines []pipeline
	for _, binary := range append([]string{""}, list(*against)...) {
		server, err := startServer(ctx, binary)
		if err != nil {
			return err
		}
		defer server.stop()
		pipelines = append(pipelines, pipeline{filepath.Base(cmp.Or(binary, "bide")), server.cmd.Process.Pid,
			func(path string) (int, error) { return server.ingest(ctx, path) }})
	}
	for _, name := range list(*peers) {
		peer, err := python.Start(name)
		if err != nil {
			return err
		}
		defer peer.Close()
		pipelines = append(pipelines, pipeline{name, peer.PID(), peer.Ingest})
	}

	names := strings.Split(*files, ",")
	if _, err := race(pipelines, filepath.Join(*folder, names[0]), 2); err != nil { // to warm up
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "file\tpipeline\tchunks\tseconds\trange\tpeak MB\tbide's speed")
	for i, name := range names {
		log.Println("measuring", name)
		turns := max(*rounds, 1)
		if i == 0 {
			turns *= 5 // short times are the noisiest
		}
		results, err := race(pipelines, filepath.Join(*folder, name), turns)
		if err != nil {
			return err
		}
		for i, r := range results {
			fmt.Fprintf(table, "%s\t%s\t%d\t%.3f\t%.3f-%.3f\t%d\t%.2fx\n", name, pipelines[i].name, r.chunks,
				r.median(), slices.Min(r.seconds), slices.Max(r.seconds), r.peak/1e6, r.median()/results[0].median())
		}
	}
	return nil
}

func list(names string) []string {
	return strings.FieldsFunc(names, func(r rune) bool { return r == ',' })
}

type result struct {
	chunks  int
	seconds []float64
	peak    int // bytes
}

func (r result) median() float64 {
	sorted := slices.Sorted(slices.Values(r.seconds))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// race gives the pipelines turns at a file.
func race(pipelines []pipeline, path string, rounds int) ([]result, error) {
	results := make([]result, len(pipelines))
	for range rounds {
		for i, p := range pipelines {
			time.Sleep(settle)
			r := &results[i]
			peak := watchMemory(p.pid)
			start := time.Now()
			chunks, err := p.ingest(path)
			r.chunks, r.seconds, r.peak = chunks, append(r.seconds, time.Since(start).Seconds()), max(r.peak, peak())
			if err != nil {
				return nil, fmt.Errorf("%s on %s: %w", p.name, path, err)
			}
		}
	}
	return results, nil
}
