package main

import (
	"bytes"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/bide/bide/internal/sim"
)

func newSimCommand() *cobra.Command {
	var (
		options                      = sim.Defaults()
		durations, htmlFile, svgFile string
		asJSON                       bool
	)
	cmd := &cobra.Command{
		Use:   "sim SCENARIO",
		Short: "Compare polling policies on your own numbers, in virtual time",
		Long: `Compare polling policies on your own numbers, in virtual time.

  jobs      clients wait for jobs: requests against lag
  slowdown  a crowd polls a server whose capacity falls, and returns
  outage    the server refuses connections for a while
  stampede  the whole crowd starts at once`,
		Example: `  bide sim jobs --durations 5s-20s:9,2m-10m:1
  bide sim slowdown --clients 50000 --interval 5s --capacity 12000 --html report.html`,
		Args:      cobra.ExactArgs(1),
		ValidArgs: sim.Scenarios,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if options.Durations, err = sim.ParseDurations(durations); err != nil {
				return usagef("%v", err)
			}
			report, err := simulate(cmd.Context(), args[0], options)
			if err != nil {
				return err
			}
			show := report.WriteTable
			if asJSON {
				show = report.WriteJSON
			}
			if err := show(cmd.OutOrStdout()); err != nil {
				return err
			}
			if err := saveIfNamed(htmlFile, report.WriteHTML); err != nil {
				return err
			}
			return saveIfNamed(svgFile, report.WriteSVG)
		},
	}
	f := cmd.Flags()
	f.IntVar(&options.Clients, "clients", options.Clients, "clients, or for jobs the number of jobs")
	f.Uint64Var(&options.Seed, "seed", options.Seed, "the same seed gives the same result")
	f.DurationVar(&options.Interval, "interval", 0, "time between polls (default 10s; for jobs 2s)")
	f.StringVar(&durations, "durations", sim.DocumentDurations, "jobs: their lengths, as `LOW-HIGH:WEIGHT,…`")
	f.Float64Var(&options.ETAError, "eta-error", options.ETAError, "jobs: the ETA's error; 0.3 is about 30%")
	f.Float64Var(&options.Capacity, "capacity", 0, "crowds: requests a second (default twice the load)")
	f.Float64Var(&options.FaultCapacity, "fault-capacity", 0, "slowdown: what is left (default a quarter)")
	f.IntVar(&options.Concurrency, "concurrency", options.Concurrency, "crowds: requests worked on at once")
	f.IntVar(&options.Replicas, "replicas", options.Replicas, "crowds: servers that share the capacity")
	f.Float64Var(&options.Ignoring, "ignoring", 0, "crowds: the share of clients that ignore hints")
	f.BoolVar(&asJSON, "json", false, "print one JSON value for each policy")
	f.StringVar(&htmlFile, "html", "", "also write a page with charts to `FILE`")
	f.StringVar(&svgFile, "svg", "", "also write the charts alone to `FILE`")
	return cmd
}

// simulate returns early if ctx ends. The run is then left to end with the process.
func simulate(ctx context.Context, scenario string, options sim.Options) (*sim.Report, error) {
	var report *sim.Report
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		report, err = sim.Run(scenario, options)
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-done:
	}
	if err != nil {
		return nil, usagef("%v", err)
	}
	return report, nil
}

func saveIfNamed(name string, write func(io.Writer) error) error {
	if name == "" {
		return nil
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return os.WriteFile(name, content.Bytes(), 0o666)
}
