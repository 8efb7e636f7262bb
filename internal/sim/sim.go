// Package sim runs crowds of pollers in virtual time. The clients are [bide.Schedule] and the servers
// [pacing.Controller], as shipped; only the clock, the network and the work are modelled.
package sim

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
)

// Scenarios are the names that Run takes.
var Scenarios = []string{"jobs", "slowdown", "outage", "stampede"}

// Options are the user's own numbers.
type Options struct {
	Clients  int
	Seed     uint64
	Interval time.Duration // zero: 10 s for crowds, and 2 s for the fixed policy of jobs

	// For jobs.
	Durations Durations
	ETAError  float64 // the standard deviation of the logarithm of the estimate over the truth

	// For crowds.
	Capacity      float64 // requests a second; zero: twice what the crowd offers
	FaultCapacity float64 // in a slowdown; zero: a quarter of Capacity
	Concurrency   int     // how many requests the server works on at once
	Replicas      int
	Ignoring      float64
}

// Defaults returns the standard case.
func Defaults() Options {
	durations, _ := ParseDurations(DocumentDurations)
	return Options{Clients: 10_000, Seed: 1, Durations: durations, ETAError: 0.3, Concurrency: 1, Replicas: 1}
}

func (o Options) validate() error {
	switch {
	case !within(o.Clients, 1, 5_000_000):
		return errors.New("clients must be from 1 to 5,000,000")
	case o.Interval != 0 && !within(o.Interval, 100*time.Millisecond, time.Hour):
		return errors.New("the interval must be from 100ms to 1h")
	case o.Capacity != 0 && !within(o.Capacity, 0.1, 1e8),
		o.FaultCapacity != 0 && !within(o.FaultCapacity, 0.1, 1e8):
		return errors.New("a capacity must be from 0.1 to 100,000,000 requests a second")
	case !within(o.Concurrency, 1, 10_000):
		return errors.New("the concurrency must be from 1 to 10,000")
	case !within(o.Replicas, 1, 1000):
		return errors.New("replicas must be from 1 to 1,000")
	case !within(o.Ignoring, 0, 0.9):
		return errors.New("the share that ignores hints must be from 0 to 0.9")
	case !within(o.ETAError, 0, 2):
		return errors.New("the error of the ETA must be from 0 to 2")
	default:
		return nil
	}
}

// within is false for NaN.
func within[T cmp.Ordered](x, low, high T) bool { return low <= x && x <= high }

// Run compares the policies in one scenario. The same options give the same report. Its only errors
// are about its arguments.
func Run(scenario string, o Options) (*Report, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	if scenario == "jobs" {
		jobs, interval := drawJobs(o), cmp.Or(o.Interval, 2*time.Second)
		return &Report{
			Scenario: scenario,
			Parameters: fmt.Sprintf("--clients %d --durations %v --interval %v --eta-error %g --seed %d",
				o.Clients, o.Durations, interval, o.ETAError, o.Seed),
			Summary: fmt.Sprintf("%d jobs, waited for over a round trip of %d ms. All of them succeed.",
				o.Clients, jobsRoundTrip.Milliseconds()),
			Jobs: each(waiters(interval), func(w waiter) JobsResult {
				return w.run(jobs, o.Seed)
			}),
		}, nil
	}
	o.Interval = cmp.Or(o.Interval, 10*time.Second)
	o.Capacity = cmp.Or(o.Capacity, 2*float64(o.Clients)/o.Interval.Seconds())
	o.FaultCapacity = cmp.Or(o.FaultCapacity, o.Capacity/4)
	c, summary, err := o.crowd(scenario)
	if err != nil {
		return nil, err
	}
	strategies := []Strategy{Fixed(c.Interval), Doubling(c.Interval), Backoff(c.Interval), Paced(c.Interval)}
	return &Report{
		Scenario: scenario, Summary: summary, Parameters: o.crowdFlags(scenario),
		Fault: c.Fault, Watched: c.End - c.Fault.To, Crowds: each(strategies, c.Run),
	}, nil
}

func (o Options) crowdFlags(scenario string) string {
	flags := fmt.Sprintf("--clients %d --interval %v --capacity %g", o.Clients, o.Interval, o.Capacity)
	if scenario == "slowdown" {
		flags += fmt.Sprintf(" --fault-capacity %g", o.FaultCapacity)
	}
	return flags + fmt.Sprintf(" --concurrency %d --replicas %d --ignoring %g --seed %d",
		o.Concurrency, o.Replicas, o.Ignoring, o.Seed)
}

// crowd returns the case for a scenario, and says it in words.
func (o Options) crowd(scenario string) (Crowd, string, error) {
	b, capacity, fallen := o.Interval, o.Capacity, o.FaultCapacity
	pool := func(capacity float64) Pool {
		p := PoolOf(o.Concurrency, capacity)
		p.Random = true
		return p
	}
	var c Crowd
	var event string
	switch scenario {
	case "slowdown":
		c = Slowdown(o.Clients, b, pool(capacity), pool(fallen))
		event = fmt.Sprintf("For %s it can serve only %s.",
			seconds((c.Fault.To - c.Fault.From).Seconds()), number(fallen))
	case "outage":
		c = Slowdown(o.Clients, b, pool(capacity), Pool{Down: true})
		c.Fault.To = c.Fault.From + 6*b
		c.Trouble.To, c.Settled = c.Fault.To+6*b, Span{c.Fault.To, c.Fault.To + 6*b}
		c.End = c.Fault.To + 15*b
		event = fmt.Sprintf("For %s it refuses connections.", seconds(6*b.Seconds()))
	case "stampede":
		c = Slowdown(o.Clients, b, pool(capacity), Pool{})
		c.Arrival, c.End = b/10, 15*b
		c.Fault, c.Trouble, c.Settled = Span{}, Span{0, 6 * b}, Span{b / 2, 6 * b}
		event = fmt.Sprintf("They all start within %s.", seconds(c.Arrival.Seconds()))
	default:
		return Crowd{}, "", fmt.Errorf("there is no scenario %q: choose one of %v", scenario, Scenarios)
	}
	c.Seed, c.Replicas, c.Ignoring, c.RoundTrip = o.Seed, o.Replicas, o.Ignoring, b/200
	return c, fmt.Sprintf("%d clients poll every %s. The server can serve %s requests a second. %s",
		o.Clients, seconds(b.Seconds()), number(capacity), event), nil
}

// Slowdown is the case in which the faulty pool stands in for 18 intervals. Load is measured from the
// third of them on.
func Slowdown(clients int, interval time.Duration, normal, faulty Pool) Crowd {
	fault := Span{3 * interval, 21 * interval}
	return Crowd{
		Clients: clients, Interval: interval, Timeout: interval, Arrival: interval,
		Normal: normal, Faulty: faulty, Fault: fault,
		Trouble: fault, Settled: Span{fault.From + 3*interval, fault.To}, End: fault.To + 15*interval,
	}
}

// each maps f over in, on all processors.
func each[In, Out any](in []In, f func(In) Out) []Out {
	out := make([]Out, len(in))
	var running sync.WaitGroup
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i := range in {
		slots <- struct{}{}
		running.Go(func() {
			out[i] = f(in[i])
			<-slots
		})
	}
	running.Wait()
	return out
}
