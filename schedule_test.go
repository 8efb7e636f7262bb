package bide_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/bide/bide"
)

func TestEveryWaitLiesBetweenItsFloorAndItsCap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) + 1 }
	sometimes := func() bool { return random.IntN(3) == 0 }
	for range 500 {
		pace := bide.Pace{Interval: upTo(time.Minute), Slow: upTo(time.Second), Ramp: sometimes(), NoRecover: sometimes()}
		pace.MaxInterval = pace.Interval + upTo(time.Hour)
		policy := bide.Policy{Pace: pace, Jitter: random.Float64()*1.5 - 0.2}
		s := bide.Schedule{Policy: policy, Watching: true, Rand: random}
		var lastHint time.Duration
		for range 200 {
			a := bide.Attempt{Latency: upTo(2 * time.Second), Hold: s.Hold(0), Held: sometimes(), Changed: sometimes()}
			if sometimes() {
				a.After = upTo(2 * time.Hour)
			}
			if sometimes() {
				a = bide.Attempt{Err: bide.RetryAfter(errFlaky, a.After)}
			}
			a, err := s.Next(a)
			hint := a.After
			if a.Err == nil {
				lastHint = hint
			} else if hint == 0 {
				hint = lastHint
			}
			floor := max(hint, min(pace.Interval, 100*time.Millisecond))
			if limit := max(pace.MaxInterval, hint+hint/20); err != nil || a.Wait < floor || a.Wait > limit {
				t.Fatalf("%+v gave %+v, %v; want a wait from %v to %v", policy, a, err, floor, limit)
			}
		}
	}
}

func TestEndlessFailureNeverOverflows(t *testing.T) {
	huge := bide.Policy{Pace: bide.Pace{MaxInterval: math.MaxInt64}}
	for _, p := range []bide.Policy{{}, bide.Steady(), bide.Relaxed(), bide.Eager(), bide.Ramp(), bide.Crowd(), huge} {
		p.MaxErrors, p.MaxAttempts = -1, -1
		s := bide.Schedule{Policy: p, Watching: true}
		for n := range 10_000 {
			a, err := s.Next(bide.Attempt{Err: errFlaky})
			if err != nil || a.Wait < 500*time.Millisecond || a.Wait > max(30*time.Second, p.Pace.MaxInterval) {
				t.Fatalf("%+v: failure %d waits %v, %v", p, n+1, a.Wait, err)
			}
		}
	}
}

func TestACrowdInStepSpreadsOutWithinOneRound(t *testing.T) {
	const clients = 1000
	random := rand.New(rand.NewPCG(3, 4))
	schedules, clocks := make([]bide.Schedule, clients), make([]time.Duration, clients)
	for i := range schedules {
		schedules[i] = bide.Schedule{Policy: bide.Crowd(), Watching: true, Rand: random}
	}
	// round has every client poll once, and returns the most that come back in any one second.
	round := func(a bide.Attempt) int {
		perSecond := make([]int, 1000)
		for i := range schedules {
			next, _ := schedules[i].Next(a)
			if next.Wait < next.After {
				t.Fatalf("came back after %v, though told %v", next.Wait, next.After)
			}
			clocks[i] += next.Wait
			perSecond[clocks[i]/time.Second]++
		}
		return slices.Max(perSecond)
	}
	const twiceTheMean = 2 * clients / 10
	if busiest := round(bide.Attempt{}); busiest >= twiceTheMean {
		t.Errorf("after a common start, %d came in one second", busiest)
	}
	clear(clocks)
	round(bide.Attempt{Err: bide.RetryAfter(errFlaky, 30*time.Second)})
	if busiest := round(bide.Attempt{}); busiest >= twiceTheMean {
		t.Errorf("a round after a common refusal, %d came in one second", busiest)
	}
}

func TestJitterIsEvenAboutAnIntervalAboveTheDefaultCap(t *testing.T) {
	s := bide.Schedule{Policy: bide.Policy{Pace: bide.Pace{Interval: time.Minute}}, Rand: rand.New(rand.NewPCG(5, 6))}
	var total time.Duration
	for range 1000 {
		a, _ := s.Next(bide.Attempt{})
		total += a.Wait
	}
	if mean := (total / 1000).Round(time.Second); mean != time.Minute {
		t.Errorf("the mean wait is %v", mean)
	}
}
