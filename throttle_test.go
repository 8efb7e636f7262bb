package bide_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
)

// A quota reports whether a request that comes at a given time is served.
type quota func(now time.Duration) bool

func fixedWindow(rate int) quota {
	used := map[time.Duration]int{}
	return func(now time.Duration) bool {
		window := (now + 300*time.Millisecond) / time.Second
		used[window]++
		return used[window] <= rate
	}
}

func slidingWindow(rate int) quota {
	var served []time.Duration
	return func(now time.Duration) bool {
		if len(served) >= rate && now-served[len(served)-rate] < time.Second {
			return false
		}
		served = append(served, now)
		return true
	}
}

func tokenBucket(rate, burst float64) quota {
	tokens, last := burst, time.Duration(0)
	return func(now time.Duration) bool {
		tokens, last = min(tokens+rate*(now-last).Seconds(), burst), now
		if tokens < 1 {
			return false
		}
		tokens--
		return true
	}
}

// waitBehind waits for jobs that each end 5 s after they were first asked about.
func waitBehind(t *testing.T, q quota, jobs int) (refused float64, took time.Duration) {
	var (
		mu             sync.Mutex
		start          = time.Now()
		began          = map[int]time.Time{}
		asked, refusal int
	)
	g := bide.NewGroup(func(job int) bide.Source[int] {
		return bide.Func(func(context.Context) (int, bool, error) {
			time.Sleep(5 * time.Millisecond)
			mu.Lock()
			defer mu.Unlock()
			if asked++; !q(time.Since(start)) {
				refusal++
				return 0, false, bide.Refused(errFlaky)
			}
			if began[job].IsZero() {
				began[job] = time.Now()
			}
			return 0, time.Since(began[job]) >= 5*time.Second, nil
		})
	}, bide.Policy{Pace: bide.Pace{Interval: time.Second}, Jitter: -1})
	var waits sync.WaitGroup
	for job := range jobs {
		waits.Go(func() {
			if _, err := g.Poll(t.Context(), job); err != nil {
				t.Error(err)
			}
		})
	}
	waits.Wait()
	return float64(refusal) / float64(asked), time.Since(start)
}

func TestTheKeysOfAGroupShareAQuota(t *testing.T) {
	for name, tc := range map[string]struct {
		quota quota
		jobs  int
		limit time.Duration
	}{
		"40 in each second":    {fixedWindow(40), 200, 16 * time.Second},
		"40 in any second":     {slidingWindow(40), 200, 16 * time.Second},
		"a bucket of 40":       {tokenBucket(40, 40), 200, 16 * time.Second},
		"a bucket of 5":        {tokenBucket(40, 5), 200, 16 * time.Second},
		"no bursts":            {tokenBucket(40, 1), 200, 16 * time.Second},
		"5 a second":           {fixedWindow(5), 200, 100 * time.Second},
		"no quota, 2,000 jobs": {fixedWindow(1e6), 2000, 16 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				refused, took := waitBehind(t, tc.quota, tc.jobs)
				t.Logf("%.1f%% refused in %v", 100*refused, took)
				if refused > 0.15 || took > tc.limit {
					t.Errorf("want at most 15%% in %v", tc.limit)
				}
			})
		})
	}
}

func TestAHintPausesAllWhoShareAThrottle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := everySecond
		p.Throttle = new(bide.Throttle)
		p.MaxAttempts = 1
		_, _ = bide.Poll(t.Context(), bide.Func(func(context.Context) (int, bool, error) {
			return 0, false, bide.RetryAfter(errFlaky, time.Minute)
		}), p)

		start := time.Now()
		patient := spawn(func() (int, error) { return bide.Poll(t.Context(), (&counter{doneAt: 1}).source(""), p) })
		synctest.Wait()
		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		(<-spawn(func() (int, error) { return bide.Poll(brief, (&counter{}).source(""), p) })).want(t, 0, bide.ErrStillRunning)
		if took := time.Since(start); took != time.Second {
			t.Errorf("a wait that was queued ended after %v", took)
		}
		(<-patient).want(t, 1, nil)
		if took := time.Since(start); took != time.Minute {
			t.Errorf("another wait began after %v", took)
		}
	})
}

func TestAPauseThatAnotherWaitCausedCostsNoPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, refused := time.Now(), false
		jobs := bide.NewGroup(func(key string) bide.Source[string] {
			return bide.Func(func(context.Context) (string, bool, error) {
				if key == "refused" && !refused && time.Since(start) > time.Minute {
					refused = true
					return "", false, bide.RetryAfter(errFlaky, time.Hour)
				}
				return key, key != "stuck" && time.Since(start) > 63*time.Minute, nil
			})
		}, bide.Policy{})
		poll := func(key string) <-chan outcome[string] {
			return spawn(func() (string, error) { return jobs.Poll(t.Context(), key) })
		}
		first, second, stuck := poll("refused"), poll("paused"), poll("stuck")
		(<-first).want(t, "refused", nil)
		(<-second).want(t, "paused", nil)
		(<-stuck).want(t, "stuck", bide.ErrStillRunning)
		if took := time.Since(start); took.Round(time.Minute) != 65*time.Minute {
			t.Errorf("a job that never changed was given up after %v", took)
		}
	})
}
