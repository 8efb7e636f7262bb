package sim

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/internal/pacing"
)

// A JobsResult is what waiting for every job cost under one policy.
type JobsResult struct {
	Policy string `json:"policy"`
	About  string `json:"-"`

	RequestsPerJob float64 `json:"requests_per_job"` // without the one that starts the job
	MeanLag        float64 `json:"mean_lag_s"`       // from a job's end until its client knows
	P99Lag         float64 `json:"p99_lag_s"`
	FalseTimeouts  float64 `json:"false_timeouts"` // the share of jobs given up on; all of them succeed
}

const (
	jobsRoundTrip = 50 * time.Millisecond
	batchSize     = 20
)

type job struct {
	duration time.Duration
	misjudge float64 // the server's estimates are this many times the truth
}

// A waiter is one way to wait for jobs.
type waiter struct {
	name, about string
	policy      bide.Policy
	together    int // jobs that share one loop; zero means one

	// remaining is the server's estimate for a job of a given age, if it gives hints.
	remaining func(j job, age time.Duration) time.Duration
}

func sharpening(j job, age time.Duration) time.Duration {
	return time.Duration(float64(j.duration-age) * j.misjudge)
}

func guessedOnce(j job, age time.Duration) time.Duration {
	return time.Duration(float64(j.duration)*j.misjudge) - age
}

func waiters(interval time.Duration) []waiter {
	unheld := bide.Policy{Hold: none}
	return []waiter{
		{name: "steady", about: "every 2 s, 60 times", policy: bide.Steady()},
		{name: "relaxed", about: "every 5 s, 48 times", policy: bide.Relaxed()},
		{name: "eager", about: "every 500 ms, 240 times", policy: bide.Eager()},
		{name: "ramp", about: "1 s, doubling to 5 s", policy: bide.Ramp()},
		{name: "crowd", about: "every 10 s, backing off if slow", policy: Backoff(bide.Crowd().Pace.Interval).Policy},
		{name: "fixed", about: "every " + seconds(interval.Seconds()) + ", no limit", policy: Fixed(interval).Policy},
		{name: "guess", about: "hints from one estimate, never revised", policy: unheld, remaining: guessedOnce},
		{name: "hints", about: "hints from an estimate that sharpens", policy: unheld, remaining: sharpening},
		{name: "holds", about: "held until the job ends"},
		{name: "batches", about: "held, 20 jobs a request", together: batchSize},
	}
}

// drawJobs returns the jobs that every policy waits for.
func drawJobs(o Options) []job {
	random := rand.New(rand.NewPCG(o.Seed, 1))
	jobs := make([]job, o.Clients)
	for i := range jobs {
		jobs[i] = job{o.Durations.Draw(random), math.Exp(o.ETAError * random.NormFloat64())}
	}
	return jobs
}

// A jobsRun is every job under one waiter.
type jobsRun struct {
	waiter
	rand               *rand.Rand
	requests, timeouts int
	lag                float64 // summed
	lags               histogram
}

func (w waiter) run(jobs []job, seed uint64) JobsResult {
	r := jobsRun{waiter: w, rand: rand.New(rand.NewPCG(seed, 2))}
	for group := range slices.Chunk(slices.Clone(jobs), max(w.together, 1)) {
		slices.SortFunc(group, func(a, b job) int { return cmp.Compare(a.duration, b.duration) })
		r.wait(group)
	}
	n := float64(len(jobs))
	return JobsResult{
		Policy: w.name, About: w.about,
		RequestsPerJob: float64(r.requests) / n,
		MeanLag:        r.lag / float64(max(r.lags.count, 1)),
		P99Lag:         r.lags.p99(),
		FalseTimeouts:  float64(r.timeouts) / n,
	}
}

// wait runs one client's loop, for jobs that start together and are in order of their ends.
func (r *jobsRun) wait(running []job) {
	const trip = jobsRoundTrip / 2
	schedule := bide.Schedule{Policy: r.policy, Rand: r.rand}
	sent := trip + r.hint(running[0], 0) // the reply that accepts a job has a hint too
	for {
		r.requests++
		hold := schedule.Hold(sent)
		answered := sent + trip
		if hold > 0 {
			answered = min(max(answered, running[0].duration), answered+hold)
		}
		received := answered + trip
		for ; len(running) > 0 && running[0].duration <= answered; running = running[1:] {
			r.lag += (received - running[0].duration).Seconds()
			r.lags.add(received - running[0].duration)
		}
		if len(running) == 0 {
			return
		}
		attempt, err := schedule.Next(bide.Attempt{
			Elapsed: received, Latency: received - sent, Hold: hold, Held: hold > 0,
			After: r.hint(running[0], answered), Changed: true, // the job shows progress
		})
		if errors.Is(err, bide.ErrStillRunning) {
			r.timeouts += len(running)
			return
		}
		sent = received + attempt.Wait
	}
}

func (w waiter) hint(j job, age time.Duration) time.Duration {
	if w.remaining == nil {
		return 0
	}
	return pacing.JobHint(w.remaining(j, age))
}
