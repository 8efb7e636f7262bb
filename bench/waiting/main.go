// Command waiting has several clients wait for the same jobs over real HTTP, in real time, and compares
// their requests and their lag. It takes as long as the longest job: three minutes.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide/internal/sim"
)

func main() {
	count := flag.Int("jobs", 200, "how many jobs each client waits for")
	mix := flag.String("durations", sim.DocumentDurations, "how long they take, as for bide sim")
	flag.Parse()
	durations, err := sim.ParseDurations(*mix)
	if err != nil {
		log.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	plans := make([]plan, max(*count, 1))
	for i := range plans {
		plans[i] = plan{durations.Draw(random), math.Exp(sim.Defaults().ETAError * random.NormFloat64())}
	}

	progressPlans := make([]plan, len(plans))
	for i := range progressPlans { // evenly from 20 s to 90 s
		progressPlans[i].duration = 20*time.Second + time.Duration(random.Int64N(int64(70*time.Second)))
	}

	rows := make([]string, len(contenders)+len(progressContenders))
	var g errgroup.Group
	for i, c := range slices.Concat(contenders, progressContenders) {
		g.Go(func() (err error) {
			if i < len(contenders) {
				rows[i], err = c.run(plans)
			} else {
				rows[i], err = c.run(progressPlans)
			}
			return err
		})
	}
	if err := g.Wait(); err != nil {
		log.Fatal(err)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "client\tserver\trequests a job\tmean lag s\tp99 lag s")
	for _, row := range rows {
		fmt.Fprintln(table, row)
	}
	table.Flush()
}

// run waits for every job at once, on a server of its own, and returns a row of the table.
func (c contender) run(plans []plan) (string, error) {
	jobs := newJobs(plans)
	server := httptest.NewServer(jobs.counting(c.server.serve(jobs)))
	defer server.Close()

	wait := c.start(server.URL)
	lags := make([]time.Duration, len(plans))
	g, ctx := errgroup.WithContext(context.Background())
	for i := range plans {
		g.Go(func() error {
			time.Sleep(time.Duration(i) * 10 * time.Millisecond) // so as not to measure a stampede
			if err := wait(ctx, i); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			if lags[i] = time.Since(jobs.end(strconv.Itoa(i))); lags[i] < 0 {
				return fmt.Errorf("%s returned before job %d had ended", c.name, i)
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return "", err
	}
	var total time.Duration
	for _, lag := range lags {
		total += lag
	}
	slices.Sort(lags)
	n := float64(len(plans))
	return fmt.Sprintf("%s\t%s\t%.2f\t%.3f\t%.3f", c.name, c.server.name,
		float64(jobs.polls.Load())/n, total.Seconds()/n, lags[len(lags)*99/100].Seconds()), nil
}
