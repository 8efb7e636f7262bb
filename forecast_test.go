package bide_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/bide/bide"
)

// waitForJobs returns the mean requests and lag in seconds for jobs of 20 to 90 s. shown turns the share of
// a job's time that has passed into the progress that it reports.
func waitForJobs(p bide.Policy, shown func(float64) float64) (requests, lag float64) {
	const jobs = 2000
	random := rand.New(rand.NewPCG(1, 1))
	for range jobs {
		s := bide.Schedule{Policy: p, Rand: random}
		length, now := 20+70*random.Float64(), time.Duration(0)
		for requests++; now.Seconds() < length; requests++ {
			percent := math.Floor(100 * shown(now.Seconds()/length))
			a, _ := s.Next(bide.Attempt{Elapsed: now, Progress: percent / 100, Changed: true})
			now += a.Wait
		}
		lag += now.Seconds() - length
	}
	return requests / jobs, lag / jobs
}

func TestProgressSavesRequestsAndBoundsLag(t *testing.T) {
	timerRequests, timerLag := waitForJobs(bide.Steady(), func(float64) float64 { return 0 })
	for name, tc := range map[string]struct {
		shown         func(float64) float64
		requests, lag float64 // at most, over the timer's
	}{
		"steady":              {func(x float64) float64 { return x }, 0.55, 0.4},
		"stalls at 99%":       {func(x float64) float64 { return min(2*x, 0.99) }, 1.2, 2},
		"stalls at 40%":       {func(x float64) float64 { return min(x, 0.4) }, 1, 2},
		"jumps from 50%":      {func(x float64) float64 { return x / 2 }, 1, 2},
		"jumps from 80%":      {func(x float64) float64 { return x * 0.8 }, 1, 2},
		"jumps from 30%":      {func(x float64) float64 { return x * 0.3 }, 1, 2},
		"jumps from 10%":      {func(x float64) float64 { return x * 0.1 }, 1, 2},
		"stalls at 10%":       {func(x float64) float64 { return min(x, 0.1) }, 1, 2},
		"moves in quarters":   {func(x float64) float64 { return math.Floor(4*x) / 4 }, 1.3, 2},
		"speeds up":           {func(x float64) float64 { return x * x }, 1, 2},
		"slows down":          {math.Sqrt, 1, 2},
		"starts again at 50%": {func(x float64) float64 { return math.Mod(2*x, 1) }, 1, 2},
		"is nonsense":         {func(float64) float64 { return math.NaN() }, 1.05, 1.1},
	} {
		requests, lag := waitForJobs(bide.Policy{}, tc.shown)
		t.Logf("%-20s %.2f of the timer's requests, lag %.2f s", name, requests/timerRequests, lag)
		if requests > tc.requests*timerRequests || lag > tc.lag*timerLag {
			t.Errorf("progress that %s misses %v and %v", name, tc.requests, tc.lag)
		}
	}
}
