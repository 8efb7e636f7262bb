// Command crowd runs crowds of real clients over loopback against a handler whose hidden capacity falls
// and returns, and prints the simulator's figures for the same cases beside them. It takes about four
// minutes.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"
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
	fall := func(normal, faulty sim.Pool) sim.Crowd {
		c := sim.Slowdown(1000, interval, normal, faulty)
		c.Fault.To = c.Fault.From + 20*interval
		c.Trouble.To, c.Settled.To, c.End = c.Fault.To, c.Fault.To, c.Fault.To+9*interval
		return c
	}
	fallTo := func(workers int, capacity float64) sim.Crowd {
		return fall(sim.PoolOf(workers, 2000), sim.PoolOf(workers, capacity))
	}
	uneven := func(c sim.Crowd) sim.Crowd {
		c.Normal.Random, c.Faulty.Random = true, true
		return c
	}
	unlimited := func(service time.Duration) sim.Pool { return sim.Pool{Workers: 1000, Service: service} }

	half, thirty := fallTo(4, 500), fallTo(4, 300)
	ignoring, replicas, idle, patient := half, half, half, uneven(thirty)
	ignoring.Ignoring, replicas.Replicas, idle.Clients = 0.2, 3, 5
	patient.Timeout, patient.Wait = 5*interval, 4*interval
	slow := fall(unlimited(4*time.Millisecond), unlimited(200*time.Millisecond))

	fixed, doubling, paced := sim.Fixed(interval), sim.Doubling(interval), sim.Paced(interval)
	return [][]trial{
		{{"half", half, fixed, false}, {"half", half, doubling, false}, {"half", half, paced, false}},
		{{"30%", thirty, fixed, false}, {"30%", thirty, doubling, false}, {"30%", thirty, paced, false}},
		{{"uneven", uneven(half), paced, false}, {"patient", patient, paced, false}, {"idle", idle, paced, false}},
		{{"wide", fallTo(64, 500), paced, false}, {"wide-uneven-30%", uneven(fallTo(64, 300)), paced, false}},
		{{"ignoring", ignoring, paced, false}, {"replicas", replicas, paced, false}, {"slow", slow, paced, false}},
		{{"cpu", fallTo(1, 500), paced, true}},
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
	fmt.Printf("Real / simulated, at an interval of %v, with the onset counted.\n\n", interval)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "trial\tgoodput\tfailed %\tp99 s\tmean age s\tworst age s\tback in s\tlongest hint s")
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

func row(name string, measured, simulated sim.CrowdResult) string {
	a, b := cells(measured), cells(simulated)
	for i := range a {
		a[i] += " / " + b[i]
	}
	return name + "\t" + strings.Join(a, "\t") + "\n"
}

func cells(r sim.CrowdResult) []string {
	cell := func(x float64) string { return fmt.Sprintf("%.2f", x) }
	orDash := func(x *float64) string {
		if x == nil {
			return "-"
		}
		return cell(*x)
	}
	return []string{
		cell(r.Goodput), cell(100 * r.Failed), orDash(r.P99), cell(r.Staleness), cell(r.WorstAge),
		orDash(r.Recovery), cell(r.LongestHint.Seconds()),
	}
}
