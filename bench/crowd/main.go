// Command crowd runs crowds of real clients over loopback against a handler whose hidden capacity falls
// and returns, and prints the simulator's figures for the same cases beside them. It takes about two
// minutes.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide/internal/sim"
)

const interval = time.Second

// A trial is one crowd under one strategy.
type trial struct {
	name     string
	crowd    sim.Crowd
	strategy sim.Strategy
	spins    bool // the handler uses the processor, where others sleep
}

// rounds returns the trials. Those of one round run at the same time.
func rounds() [][]trial {
	pool := func(workers int, capacity float64) sim.Pool {
		return sim.Pool{Workers: workers, Service: time.Duration(float64(workers) / capacity * 1e9)}
	}
	fall := func(normal, faulty sim.Pool) sim.Crowd {
		c := sim.Slowdown(1000, interval, normal, faulty)
		c.Fault.To, c.Trouble.To, c.Settled.To, c.End = 15*interval, 15*interval, 15*interval, 26*interval
		return c
	}
	half, thirty := fall(pool(8, 2000), pool(8, 500)), fall(pool(8, 2000), pool(8, 300))
	ignoring, replicas, idle := half, half, half
	ignoring.Ignoring, replicas.Replicas, idle.Clients = 0.2, 3, 5
	unlimited := func(service time.Duration) sim.Pool { return sim.Pool{Workers: 1000, Service: service} }

	fixed, doubling, paced := sim.Fixed(interval), sim.Doubling(interval), sim.Paced(interval)
	return [][]trial{
		{{"half", half, fixed, false}, {"half", half, doubling, false}, {"half", half, paced, false}},
		{{"30%", thirty, fixed, false}, {"30%", thirty, doubling, false}, {"30%", thirty, paced, false}},
		{{"cpu", fall(pool(1, 2000), pool(1, 500)), paced, true}},
		{{"ignoring", ignoring, paced, false}, {"replicas", replicas, paced, false}},
		{
			{"wide", fall(pool(64, 2000), pool(64, 500)), paced, false},
			{"slow", fall(unlimited(4*time.Millisecond), unlimited(200*time.Millisecond)), paced, false},
			{"idle", idle, paced, false},
		},
	}
}

func (t trial) id() string { return t.name + "/" + t.strategy.Name }

func main() {
	only := flag.String("run", "", "run only the trials that match this `regexp`, such as half/paced")
	serveTrial := flag.String("serve", "", "internal: be the server of this trial")
	epoch := flag.Int64("epoch", 0, "internal: when the trial begins")
	flag.Parse()
	chosen, err := regexp.Compile(*only)
	if err == nil && *serveTrial != "" {
		err = serve(*serveTrial, time.Unix(0, *epoch))
	} else if err == nil {
		err = compare(chosen)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func compare(chosen *regexp.Regexp) error {
	fmt.Printf("Real / simulated, at an interval of %v. Load (over any one interval, as a share of capacity),\n"+
		"p99 and the first share of failed polls are from 3 intervals after the fall.\n\n", interval)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "trial\tload\tp99 ms\tfailed %\twith onset %\tstaleness s\tback in s\tlongest hint s")
	for _, round := range rounds() {
		rows := make([]string, len(round))
		var g errgroup.Group
		for i, t := range round {
			if chosen.MatchString(t.id()) {
				g.Go(func() error {
					measured, err := t.run()
					rows[i] = row(t.id(), measured, t.crowd.Run(t.strategy))
					return err
				})
			}
		}
		if err := g.Wait(); err != nil {
			return err
		}
		for _, row := range rows {
			fmt.Fprint(table, row)
		}
	}
	return table.Flush()
}

func row(name string, a, b sim.CrowdResult) string {
	back := func(r sim.CrowdResult) string {
		if r.Recovery == nil {
			return "never"
		}
		return fmt.Sprintf("%.1f", *r.Recovery)
	}
	return fmt.Sprintf(
		"%s\t%.2f / %.2f\t%.0f / %.0f\t%.1f / %.1f\t%.1f / %.1f\t%.2f / %.2f\t%s / %s\t%.2f / %.2f\n",
		name, a.SustainedLoad, b.SustainedLoad, 1000*a.SettledP99, 1000*b.SettledP99,
		100*a.SettledFailed, 100*b.SettledFailed, 100*a.Failed, 100*b.Failed, a.Staleness, b.Staleness,
		back(a), back(b), a.LongestHint.Seconds(), b.LongestHint.Seconds())
}
