package sim

import (
	"testing"
	"time"
)

// These are the pacer's own figures, at an interval of one second and with the onset counted, for a seed
// or two. bench/limiters runs 20 beside other limiters, and bench/crowd runs the main cases over real HTTP.

const ms = time.Millisecond

func pool(workers int, service time.Duration) Pool { return Pool{Workers: workers, Service: service} }

func random(p Pool) Pool { p.Random = true; return p }

func halfCached(p Pool) Pool { p.Cached = 0.5; return p }

// thousand is a slowdown of 1,000 clients, shortened to a fault of 10 s.
func thousand(normal, faulty Pool) Crowd {
	fault := Span{time.Second, 11 * time.Second}
	return Crowd{
		Clients: 1000, Interval: time.Second, Timeout: time.Second, Arrival: time.Second,
		Normal: normal, Faulty: faulty, Fault: fault,
		Trouble: fault, Settled: Span{fault.From + 3*time.Second, fault.To}, End: fault.To + 5*time.Second,
	}
}

// falling is a pool that can serve twice the load, and then a share of it.
func falling(workers int, share float64) Crowd {
	return thousand(PoolOf(workers, 2000), PoolOf(workers, 1000*share))
}

func uneven(c Crowd) Crowd {
	c.Normal.Random, c.Faulty.Random = true, true
	return c
}

func over(ramp time.Duration, c Crowd) Crowd { c.Ramp = ramp; return c }

func with(c Crowd, change func(*Crowd)) Crowd {
	change(&c)
	return c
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
	half := falling(4, 0.5)
	patient := func(c *Crowd) { c.Timeout, c.Wait = 5*time.Second, 4*time.Second }
	cold := with(half, func(c *Crowd) { c.Arrival, c.Fault.From, c.Trouble.From = 10*ms, 0, 0 })
	cached := thousand(halfCached(pool(8, 8*ms)), halfCached(pool(8, 32*ms)))
	slowAfter := thousand(pool(10_000, 200*ms), pool(4, 8*ms))

	for name, tc := range map[string]struct {
		crowd                      Crowd
		failed, goodput, age, back float64
	}{
		"4 workers":              {half, 0.05, 0.92, 4, 2.5},
		"4 workers, to 30%":      {falling(4, 0.3), 0.17, 0.92, 5.5, 4.5},
		"4 uneven workers":       {uneven(half), 0.06, 0.92, 4, 2.5},
		"64 workers":             {falling(64, 0.5), 0.05, 0.92, 4, 2.5},
		"64 uneven workers":      {uneven(falling(64, 0.3)), 0.24, 0.85, 20, 6},
		"one worker":             {uneven(falling(1, 0.5)), 0.06, 0.92, 4, 2.5},
		"mild fall":              {falling(8, 0.9), 0, 0.92, 1.5, 2.5},
		"gradual fall":           {over(3*time.Second, falling(4, 0.5)), 0.03, 0.92, 9, 2.5},
		"workers are lost":       {thousand(pool(8, 4*ms), pool(2, 4*ms)), 0.05, 0.92, 4, 2.5},
		"many workers are lost":  {thousand(pool(64, 32*ms), pool(16, 32*ms)), 0.05, 0.92, 4, 8},
		"slow once it is back":   {slowAfter, 0.05, 0.92, 4, 15},
		"half come from a cache": {cached, 0.06, 0.92, 4, 2.5},
		"a fifth ignore hints":   {with(half, func(c *Crowd) { c.Ignoring = 0.2 }), 0.05, 0.92, 4, 3.5},
		"three replicas":         {with(half, func(c *Crowd) { c.Replicas = 3 }), 0.08, 0.92, 7, 4.5},
		"patient clients":        {with(falling(4, 0.3), patient), 0, 0.92, 4.5, 4.5},
		"cold start":             {with(cold, patient), 0, 0.85, 4.5, 2.5},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tc.crowd.End = tc.crowd.Fault.To + time.Duration(tc.back+2)*time.Second
			r := tc.crowd.Run(Paced(time.Second))
			atMost(t, "the share that failed", r.Failed, tc.failed)
			atMost(t, "the capacity wasted", 1-r.Goodput, 1-tc.goodput)
			atMost(t, "the worst age", r.WorstAge, tc.age)
			atMost(t, "the load after the onset", r.SustainedLoad, 1.3)
			backWithin(t, r, tc.back)
		})
	}
}

func TestPacerLeavesAServerThatIsNotFullAlone(t *testing.T) {
	const plenty = 10_000
	slow := thousand(pool(plenty, 4*ms), pool(plenty, 200*ms))
	slower := thousand(pool(plenty, 4*ms), pool(plenty, 900*ms))
	few := func(c *Crowd) { c.Clients = 200 }
	pausing := func(pause time.Duration) Crowd {
		return with(thousand(random(pool(2, ms/50)), Pool{}), func(c *Crowd) { c.Fault.To = c.Fault.From + pause })
	}
	for name, crowd := range map[string]Crowd{
		"always slow":            with(thousand(pool(plenty, 3*time.Second), pool(plenty, 3*time.Second)), few),
		"turns slow":             slow,
		"turns much slower":      slower,
		"slows by degrees":       over(3*time.Second, slower),
		"slows steeply":          over(time.Second, slower),
		"slow and uneven":        uneven(slow),
		"slower and uneven":      with(uneven(slower), few),
		"a stampede, and slow":   with(uneven(slower), func(c *Crowd) { c.Clients, c.Arrival, c.Fault.From = 200, 50*ms, 0 }),
		"turns slow for some":    thousand(halfCached(slow.Normal), halfCached(slow.Faulty)),
		"quick and noisy":        uneven(thousand(pool(2, ms/50), pool(2, ms/5))),
		"three quarters busy":    thousand(pool(8, 6*ms), pool(8, 6*ms)),
		"one worker, as busy":    uneven(thousand(pool(1, 3*ms/4), pool(1, 3*ms/4))),
		"a wide pool, as busy":   uneven(thousand(pool(64, 48*ms), pool(64, 48*ms))),
		"idle":                   with(uneven(thousand(pool(8, 4*ms), pool(8, 100*ms))), func(c *Crowd) { c.Clients = 5 }),
		"pauses, as to collect":  pausing(30 * ms),
		"pauses for much longer": pausing(100 * ms),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			crowd.Timeout, crowd.End = time.Minute, 4*time.Second
			crowd.Trouble, crowd.Settled = Span{0, crowd.End}, Span{}
			for crowd.Seed = range uint64(max(2, 1000/crowd.Clients)) {
				if r := crowd.Run(Paced(time.Second)); r.Failed > 0 || r.LongestHint > 1010*ms {
					t.Fatalf("seed %d: %g failed, and the longest hint was %v", crowd.Seed, r.Failed, r.LongestHint)
				}
			}
		})
	}
}

// While latency climbs with a little noise, nothing tells it from a queue that grows.
func TestPacerLetsGoOfAServerThatOnlySeemedFull(t *testing.T) {
	t.Parallel()
	c := over(time.Second, thousand(pool(10_000, 4*ms), pool(10_000, 500*ms)))
	c.Faulty.Jitter, c.Timeout, c.Fault.To, c.End = 0.2, time.Minute, time.Minute, 16*time.Second
	c.Trouble, c.Settled = Span{12 * time.Second, 15 * time.Second}, Span{} // two whole rounds of 1.5 s
	for c.Seed = range uint64(3) {
		paced, unpaced := c.Run(Paced(c.Interval)), c.Run(Fixed(c.Interval))
		if paced.Failed > 0 || paced.Goodput < 0.9*unpaced.Goodput {
			t.Errorf("seed %d: %g still fail, and goodput is %.2f, not %.2f", c.Seed, paced.Failed, paced.Goodput, unpaced.Goodput)
		}
	}
}

// With this seed, chance makes one window slow and the trial that follows it quick.
func TestPacerKeepsHoldOfAFullServerThatSeemedToHaveRoom(t *testing.T) {
	t.Parallel()
	c := uneven(Slowdown(1000, time.Second, PoolOf(4, 2000), PoolOf(4, 300)))
	c.Seed, c.Fault.To, c.Settled.To, c.End = 5, 23*time.Second, 23*time.Second, 23*time.Second
	atMost(t, "the load after the onset", c.Run(Paced(time.Second)).SustainedLoad, 1.3)
}

func TestPacerShedsForAHungBackend(t *testing.T) {
	t.Parallel()
	c := thousand(pool(8, 4*ms), Pool{})
	c.Clients, c.End = 200, c.End+25*time.Second // clients that timed out have backed off
	r := c.Run(Paced(c.Interval))
	// Refusals have no part in a moment's latency, so it is zero where nobody was let in to wait.
	waited := 0.0
	for _, m := range r.Timeline {
		if within(m.At, c.Fault.From.Seconds()+1.5, c.Fault.To.Seconds()-1) && m.Latency > 0 {
			waited++
		}
	}
	atMost(t, "the moments, of 75, in which anyone was let in", waited, 10)
	backWithin(t, r, 25)
}

func TestPacedClientsPollNoFasterInAnOutage(t *testing.T) {
	t.Parallel()
	for _, interval := range []time.Duration{time.Minute, 5 * time.Minute} {
		c := Slowdown(200, interval, pool(1, ms), Pool{Down: true})
		moments, polls := 0.0, 0.0
		for _, m := range c.Run(Paced(interval)).Timeline {
			if c.Fault.has(time.Duration(m.At * float64(time.Second))) {
				moments, polls = moments+1, polls+m.Arrivals
			}
		}
		atMost(t, "the rate over the usual", polls/moments/(200/interval.Seconds()), 1.1)
	}
}
