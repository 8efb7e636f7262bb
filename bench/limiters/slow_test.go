package limiters

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/bide/bide/internal/sim"
)

// quick is the latency, in seconds, before the fault.
const quick = 0.004

// Each handler here has a worker for every request, so however slow it is, holding clients back gains nothing.
func TestSlowButNotFull(t *testing.T) {
	needSeeds(t)
	noisy := func(seconds float64) float64 { return seconds * (0.7 + 0.6*rand.Float64()) }
	for _, tc := range []struct {
		name      string
		latency   func(since float64) float64 // in seconds, from the start of the fault
		seemsFull bool                        // it may be throttled, but not for good
	}{
		{"turns-slow", func(float64) float64 { return 0.2 }, false},
		{"turns-much-slower", func(float64) float64 { return noisy(0.9) }, false},
		{"uneven", func(float64) float64 { return 0.3 * rand.ExpFloat64() }, false},
		{"long-tail", func(float64) float64 { return 0.05 * math.Exp(1.2*rand.NormFloat64()) }, false},
		{"a-tenth-are-slow", func(float64) float64 { return quick + 2*math.Floor(rand.Float64()+0.1) }, false},
		{"answers-in-batches", func(since float64) float64 { return 0.5 - math.Mod(since, 0.5) }, false},
		{"swings", func(since float64) float64 { return 0.2 - 0.15*math.Cos(since) }, false},
		{"drifts", func(since float64) float64 { return quick + 0.1*min(since, 8) }, false},
		{"drifts-with-noise", func(since float64) float64 { return noisy(quick + 0.05*since) }, false},
		{"climbs", func(since float64) float64 { return quick + 0.5*min(since, 1.5) }, false},
		{"climbs-with-noise", func(since float64) float64 { return noisy(quick + 0.5*min(since, 1.5)) }, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := fall(1, false, 1)
			c.Timeout, c.End, c.Settled.From = time.Minute, c.Fault.To, c.Fault.To-3*c.Interval
			throttled, failed, longest := 0, 0.0, time.Duration(0)
			for c.Seed = range uint64(*seeds) {
				r := run(t, c, neverFull(tc.latency))
				if r.Failed > 0 || r.LongestHint > c.Interval {
					throttled++
				}
				if r.SettledFailed > 0 {
					t.Errorf("seed %d: polls were still refused at the end", c.Seed)
				}
				failed, longest = max(failed, r.Failed), max(longest, r.LongestHint)
			}
			fmt.Printf("throttled in %d of %d runs; at worst %.1f%% failed, and a hint was %v\n", throttled, *seeds, 100*failed, longest)
			if throttled > 0 && !tc.seemsFull {
				t.Error("it must never be throttled")
			}
		})
	}
}

// neverFull is the Pacer before a backend of its own, which has no limit of workers.
func neverFull(latency func(since float64) float64) guard {
	return guard{pacer.name, pacer.clients, func(c sim.Crowd, _ http.Handler) http.Handler {
		fault := time.Now().Add(c.Fault.From)
		return pacer.wrap(c, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			seconds := quick
			if since := time.Since(fault); since > 0 {
				seconds = latency(since.Seconds())
			}
			time.Sleep(time.Duration(seconds * float64(time.Second)))
		}))
	}}
}
