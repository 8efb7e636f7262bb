// Package limiters compares bidehttp.Pacer with adaptive concurrency limiters and with a queue, and checks
// the Pacer's targets. It is a test because only tests can have virtual time:
//
//	go test ./limiters -v -cpu 1 -timeout 1h -seeds 20
package limiters

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/bide/bide/internal/sim"
)

var seeds = flag.Int("seeds", 0, "runs of each case and guard; without it the comparison is skipped")

// figures are those of one run, or the median or worst of several. Times are in intervals.
type figures struct{ goodput, failed, p99, age, back, load float64 }

func (f figures) String() string {
	return fmt.Sprintf("goodput %.3f  failed %4.1f%%  p99 %4.2f  worst age %4.1f  back %4.1f  later load %.2f",
		f.goodput, 100*f.failed, f.p99, f.age, f.back, f.load)
}

// fall is 1,000 clients at an interval of 1 s. For 20 s, the capacity falls from twice their load to a share of it.
func fall(workers int, uneven bool, share float64) sim.Crowd {
	return falling(1000, time.Second, workers, uneven, share)
}

func falling(clients int, interval time.Duration, workers int, uneven bool, share float64) sim.Crowd {
	load := float64(clients) / interval.Seconds()
	normal, faulty := sim.PoolOf(workers, 2*load), sim.PoolOf(workers, share*load)
	normal.Random, faulty.Random = uneven, uneven
	c := sim.Slowdown(clients, interval, normal, faulty)
	c.Fault.To = c.Fault.From + 20*interval
	c.Trouble.To, c.Settled.To, c.End = c.Fault.To, c.Fault.To, c.Fault.To+12*interval
	return c
}

func patient(c sim.Crowd) sim.Crowd {
	c.Timeout, c.Wait = 5*c.Interval, 4*c.Interval
	return c
}

func TestBesidePeers(t *testing.T) {
	const even, uneven = false, true
	half := figures{goodput: 0.92, failed: 0.03, age: 4, back: 2.5}
	thirty := figures{goodput: 0.92, failed: 0.1, age: 5.5, back: 4.5}
	gradual := fall(4, uneven, 0.3)
	gradual.Ramp = 8 * gradual.Interval
	tenfold := falling(200, 2*time.Second, 4, even, 0.1)
	tenfold.Timeout, tenfold.End = 10*time.Second, tenfold.Fault.To+time.Minute

	for _, tc := range []struct {
		name   string
		crowd  sim.Crowd
		target figures // for the median; zero is no target
	}{
		{"4-even-half", fall(4, even, 0.5), half},
		{"4-uneven-half", fall(4, uneven, 0.5), half},
		{"64-even-half", fall(64, even, 0.5), half},
		{"4-even-30", fall(4, even, 0.3), thirty},
		{"4-uneven-30", fall(4, uneven, 0.3), thirty},
		{"64-uneven-30", fall(64, uneven, 0.3), figures{goodput: 0.95, failed: 0.15, load: 1.3}},
		{"gradual", gradual, figures{}},
		{"tenfold", tenfold, figures{}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Run(pacer.name, func(t *testing.T) {
				got, worst := measure(t, tc.crowd, pacer)
				limit := func(target float64) float64 { return cmp.Or(target, math.Inf(1)) }
				if want := tc.target; got.goodput < want.goodput || got.failed > limit(want.failed) ||
					got.age > limit(want.age) || got.back > limit(want.back) || got.load > limit(want.load) {
					t.Errorf("the target is %v", want)
				}
				if math.IsInf(worst.back, 1) {
					t.Error("a crowd did not recover")
				}
			})
			for _, g := range []guard{queue, failsafe, gradient2, vegas} {
				t.Run(g.name, func(t *testing.T) { measure(t, tc.crowd, g) })
			}
		})
	}
}

func TestPatientClientsBesideALongQueue(t *testing.T) {
	const even, uneven = false, true
	for _, tc := range []struct {
		name  string
		crowd sim.Crowd
	}{
		{"4-uneven-half", fall(4, uneven, 0.5)},
		{"4-uneven-30", fall(4, uneven, 0.3)},
		{"64-even-30", fall(64, even, 0.3)},
		{"64-uneven-30", fall(64, uneven, 0.3)},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, worst := measure(t, patient(tc.crowd), pacer)
			queued, _ := measure(t, patient(tc.crowd), queue)
			if worst.failed > 0 || got.age > 1.3*queued.age || math.IsInf(worst.back, 1) {
				t.Error("want no failure, a worst age within 1.3 times the queue's, and every crowd back")
			}
		})
	}
}

func needSeeds(t *testing.T) {
	if *seeds <= 0 {
		t.Skip("give -seeds to run the comparison")
	}
}

// measure runs each seed, and prints and returns the median and the worst of each figure.
func measure(t *testing.T, c sim.Crowd, g guard) (median, worst figures) {
	needSeeds(t)
	var goodput, failed, p99, age, back, load []float64
	intervals := func(seconds *float64) float64 {
		if seconds == nil {
			return math.Inf(1)
		}
		return *seconds / c.Interval.Seconds()
	}
	for c.Seed = range uint64(*seeds) {
		r := run(t, c, g)
		goodput, failed, load = append(goodput, r.Goodput), append(failed, r.Failed), append(load, r.SustainedLoad)
		p99, age = append(p99, intervals(r.P99)), append(age, intervals(&r.WorstAge))
		back = append(back, intervals(r.Recovery))
	}
	median = figures{middle(goodput), middle(failed), middle(p99), middle(age), middle(back), middle(load)}
	worst = figures{
		slices.Min(goodput), slices.Max(failed), slices.Max(p99), slices.Max(age), slices.Max(back), slices.Max(load),
	}
	fmt.Printf("%-12s median: %v\n%-12s  worst: %v\n", g.name, median, "", worst)
	return median, worst
}

func middle(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
