package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bide/bide/cmd/bide/bench/internal/child"
	"github.com/bide/bide/cmd/bide/bench/internal/nginx"
	"github.com/bide/bide/cmd/bide/bench/internal/wrk"
)

// measureRate takes the servers in turn, in short rounds, so that other work on the machine falls on all
// of them alike. It counts polls for each second of the server's own processor time, since wrk may be what
// sets the rate by the clock.
func measureRate() error {
	const rounds = 7
	type contender struct {
		name, url     string
		pid           int
		rates, ratios []float64
	}
	var contenders []*contender
	for _, name := range []string{"bare", "bide"} {
		server, err := child.Start("-serve", name)
		if err != nil {
			return err
		}
		defer server.Stop() //nolint:errcheck // the figures are in by then
		contenders = append(contenders, &contender{name: name, url: server.URLs[0], pid: server.PID})
	}
	files, err := nginx.Start("", "root .;")
	if err != nil {
		return err
	}
	defer files.Stop()
	jobs := filepath.Join(files.Dir, "jobs")
	if err := errors.Join(os.Mkdir(jobs, 0o755), os.WriteFile(filepath.Join(jobs, "1"), []byte("{}"), 0o644)); err != nil {
		return err
	}
	contenders = append(contenders, &contender{name: "nginx", url: files.URL, pid: files.PID})

	for round := range rounds {
		for _, c := range contenders {
			rate, err := wrk.Unchanged(c.url+"/jobs/1", c.pid)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.rates = append(c.rates, rate.PerCPUSecond)
			c.ratios = append(c.ratios, c.rates[round]/contenders[0].rates[round])
		}
	}
	fmt.Printf("Unchanged polls a second of one core (median of %d rounds):\n", rounds)
	for _, c := range contenders {
		slices.Sort(c.rates)
		slices.Sort(c.ratios)
		fmt.Printf("  %-6s %7.0f  %.2f times bare net/http (%.2f to %.2f)\n",
			c.name, c.rates[rounds/2], c.ratios[rounds/2], c.ratios[0], c.ratios[rounds-1])
	}
	return nil
}
