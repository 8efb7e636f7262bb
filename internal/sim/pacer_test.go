package sim

import (
	"testing"
	"time"
)

// These are the pacer's own figures, at an interval of one second. bench/crowd runs the main cases over
// real HTTP.

const ms = time.Millisecond

func pool(workers int, service time.Duration) Pool { return Pool{Workers: workers, Service: service} }

func random(p Pool) Pool { p.Random = true; return p }

func halfCached(p Pool) Pool { p.Cached = 0.5; return p }

func thousand(normal, faulty Pool) Crowd { return Slowdown(1000, time.Second, normal, faulty) }

func eachSeed(t *testing.T, c Crowd, check func(t *testing.T, r CrowdResult)) {
	t.Helper()
	for c.Seed = range 4 {
		if check(t, c.Run(Paced(c.Interval))); t.Failed() {
			t.Fatalf("with seed %d", c.Seed)
		}
	}
}

func atMost(t *testing.T, what string, got, limit float64) {
	t.Helper()
	if !(got <= limit) {
		t.Errorf("%s is %.4g, want at most %.4g", what, got, limit)
	}
}

func backWithin(t *testing.T, r CrowdResult, limit float64) {
	t.Helper()
	if r.Recovery == nil {
		t.Error("the crowd never recovered")
		return
	}
	atMost(t, "recovery", *r.Recovery, limit)
}

func TestPacerFitsTheCrowdToTheCapacity(t *testing.T) {
	half := thousand(pool(8, 4*ms), pool(8, 16*ms))
	ignoring, replicas := half, half
	ignoring.Ignoring, replicas.Replicas = 0.2, 3

	for name, tc := range map[string]struct {
		crowd           Crowd
		load, p99, back float64
	}{
		"fall to half":           {half, 1.1, 0.1, 3.5},
		"fall to 30%":            {thousand(pool(8, 4*ms), pool(8, 80*ms/3)), 1.1, 0.1, 5.5},
		"mild fall":              {thousand(pool(8, 4*ms), pool(8, 9*ms)), 1.1, 0.1, 3.5},
		"one worker":             {thousand(pool(1, ms/2), pool(1, 2*ms)), 1.1, 0.1, 3.5},
		"workers are lost":       {thousand(pool(8, 4*ms), pool(2, 4*ms)), 1.1, 0.1, 3.5},
		"a fifth ignore hints":   {ignoring, 1.15, 0.1, 4.5},
		"three replicas":         {replicas, 1.1, 0.2, 7},
		"uneven service times":   {thousand(random(pool(8, 4*ms)), random(pool(8, 16*ms))), 1.15, 0.25, 3.5},
		"half come from a cache": {thousand(halfCached(pool(8, 8*ms)), halfCached(pool(8, 32*ms))), 1.15, 0.25, 3.5},
		"wide pool":              {thousand(pool(32, 16*ms), pool(32, 64*ms)), 1.2, 0.2, 10},
		"wider, slower pool":     {thousand(pool(64, 32*ms), pool(64, 128*ms)), 1.2, 0.4, 10},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachSeed(t, tc.crowd, func(t *testing.T, r CrowdResult) {
				atMost(t, "load", r.SustainedLoad, tc.load)
				atMost(t, "p99", r.SettledP99, tc.p99)
				atMost(t, "the share that failed", r.SettledFailed, 0.05)
				backWithin(t, r, tc.back)

				// Nor may it waste the capacity. At best, the crowd's data is this old.
				best := float64(tc.crowd.Clients) / tc.crowd.Faulty.Capacity() / 2
				atMost(t, "staleness", r.Staleness, 1.7*best)
			})
		})
	}
}

func TestPacerLeavesAServerThatIsNotFullAlone(t *testing.T) {
	const plenty = 10_000
	idle := thousand(pool(8, 4*ms), random(pool(8, 100*ms)))
	idle.Clients = 5

	for name, crowd := range map[string]Crowd{
		"always slow":            thousand(pool(plenty, 200*ms), pool(plenty, 200*ms)),
		"turns slow":             thousand(pool(plenty, 4*ms), pool(plenty, 200*ms)),
		"turns slower":           thousand(pool(plenty, 100*ms), pool(plenty, 300*ms)),
		"turns slow and uneven":  thousand(random(pool(plenty, 4*ms)), random(pool(plenty, 60*ms))),
		"turns slow for some":    thousand(halfCached(pool(plenty, 4*ms)), halfCached(pool(plenty, 200*ms))),
		"quick and noisy":        thousand(random(pool(2, ms/50)), random(pool(2, ms/5))),
		"three quarters busy":    thousand(pool(8, 6*ms), pool(8, 6*ms)),
		"one worker, as busy":    thousand(random(pool(1, 3*ms/4)), random(pool(1, 3*ms/4))),
		"a wide pool, as busy":   thousand(random(pool(64, 48*ms)), random(pool(64, 48*ms))),
		"idle":                   idle,
		"pauses, as to collect":  pausing(30 * ms),
		"pauses for much longer": pausing(100 * ms),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachSeed(t, crowd, func(t *testing.T, r CrowdResult) {
				atMost(t, "the share that failed", r.Failed, 0)
				atMost(t, "the longest hint", r.LongestHint.Seconds(), 1.01)
			})
		})
	}
}

// pausing is a quick server that stops altogether for a moment.
func pausing(pause time.Duration) Crowd {
	c := thousand(random(pool(2, ms/50)), Pool{})
	c.Fault.To = c.Fault.From + pause
	return c
}

func TestPacerShedsForAHungBackend(t *testing.T) {
	c := thousand(pool(8, 4*ms), Pool{})
	c.End += 20 * time.Second // clients that timed out have backed off
	eachSeed(t, c, func(t *testing.T, r CrowdResult) {
		// Refusals have no part in a moment's latency, so it is zero where nobody was let in to wait.
		waited := 0.0
		for _, m := range r.Timeline {
			if within(m.At, c.Fault.From.Seconds()+1, c.Fault.To.Seconds()-1) && m.Latency > 0 {
				waited++
			}
		}
		atMost(t, "the moments, of 160, in which anyone was let in", waited, 40)
		backWithin(t, r, 25)
	})
}
