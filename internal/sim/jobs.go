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
	When   string `json:"-"` // when it can be chosen; empty for a row that only shows a risk

	RequestsPerJob float64  `json:"requests_per_job"` // without the one that starts the job
	MeanLag        *float64 `json:"mean_lag_s"`       // from a job's end until its client knows; nil if none learned of it
	P99Lag         *float64 `json:"p99_lag_s"`
	FalseTimeouts  float64  `json:"false_timeouts"` // the share of jobs given up on; all of them succeed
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
	name, about, when string
	policy            bide.Policy
	together          int // jobs that share one loop; zero means one

	// remaining is the server's estimate for a job of a given age, if it gives hints.
	remaining func(j job, age time.Duration) time.Duration

	// shown is the progress that a job reports when a share of its time has passed, if it reports any.
	shown func(share float64) float64
}

func sharpening(j job, age time.Duration) time.Duration {
	return time.Duration(float64(j.duration-age) * j.misjudge)
}

func guessedOnce(j job, age time.Duration) time.Duration {
	return time.Duration(float64(j.duration)*j.misjudge) - age
}

func steadily(share float64) float64 { return share }
func stalling(share float64) float64 { return min(2*share, 0.99) }
func jumping(share float64) float64  { return share / 2 }

func waiters(interval time.Duration) []waiter {
	const (
		plain    = "Against a server that does not help"
		progress = "If replies show steady progress"
		hints    = "If the server gives hints"
		holds    = "If the server can hold requests"
		batches  = "If it can hold one request for many jobs"
	)
	unheld, crowd := bide.Policy{Hold: none}, Backoff(bide.Crowd().Pace.Interval).Policy
	every := "every " + seconds(interval.Seconds())
	return []waiter{
		{name: "steady", about: "every 2 s, 60 times", when: plain, policy: bide.Steady()},
		{name: "relaxed", about: "every 5 s, 48 times", when: plain, policy: bide.Relaxed()},
		{name: "eager", about: "every 500 ms, 240 times", when: plain, policy: bide.Eager()},
		{name: "ramp", about: "1 s, doubling to 5 s", when: plain, policy: bide.Ramp()},
		{name: "crowd", about: "every 10 s, backing off if slow", when: plain, policy: crowd},
		{name: "fixed", about: every + ", no limit", when: plain, policy: Fixed(interval).Policy},
		{name: "progress", about: "paced by steady progress", when: progress, policy: unheld, shown: steadily},
		{name: "stalls", about: "as progress, stuck at 99% half the time", policy: unheld, shown: stalling},
		{name: "jumps", about: "as progress, jumping from 50% to done", policy: unheld, shown: jumping},
		{name: "guess", about: "hints from one estimate, never revised", policy: unheld, remaining: guessedOnce},
		{name: "hints", about: "hints from an estimate that sharpens", when: hints, policy: unheld, remaining: sharpening},
		{name: "holds", about: "held until the job ends", when: holds},
		{name: "batches", about: "held, 20 jobs a request", when: batches, together: batchSize},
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
	result := JobsResult{
		Policy: w.name, About: w.about, When: w.when,
		RequestsPerJob: float64(r.requests) / n,
		P99Lag:         r.lags.p99(),
		FalseTimeouts:  float64(r.timeouts) / n,
	}
	if r.lags.count > 0 {
		mean := r.lag / float64(r.lags.count)
		result.MeanLag = &mean
	}
	return result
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
			After: r.hint(running[0], answered), Progress: r.progress(running[0], answered),
			Changed: true, // a running job is never silent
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

// progress is in whole percents, as servers give it.
func (w waiter) progress(j job, age time.Duration) float64 {
	if w.shown == nil {
		return 0
	}
	return math.Floor(100*w.shown(float64(age)/float64(j.duration))) / 100
}
