package sim

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/internal/pacing"
)

// A Span is the time from From up to To.
type Span struct{ From, To time.Duration }

func (s Span) has(t time.Duration) bool { return s.From <= t && t < s.To }

// A Crowd is a case to run: clients that poll for ever, and a server that has a fault for a while.
type Crowd struct {
	Clients   int
	Interval  time.Duration // between a client's polls when all is well; also how long it waits for a reply
	RoundTrip time.Duration
	Arrival   time.Duration // the clients' first polls are spread over this long
	Ignoring  float64       // the share of a paced crowd that ignores hints
	Replicas  int           // servers, picked at random, that share the Pool; zero means one
	Seed      uint64

	Normal, Faulty Pool
	Fault          Span // when Faulty stands in for Normal; recovery is timed from its end

	Trouble Span // when latency, failures and staleness are measured
	Settled Span // when load is measured; before it come polls that no policy could have recalled
	End     time.Duration
}

// PoolAt returns the pool that serves at a given time.
func (c *Crowd) PoolAt(t time.Duration) *Pool {
	if c.Fault.has(t) {
		return &c.Faulty
	}
	return &c.Normal
}

// Ignores reports whether a client ignores hints. Such a client keeps a [Fixed] timer instead.
func (c *Crowd) Ignores(s Strategy, client int) bool {
	return s.Paced && float64(client) < c.Ignoring*float64(c.Clients)
}

var errFailed = errors.New("refused or timed out")

// A crowdRun is one Crowd under one Strategy.
type crowdRun struct {
	*Crowd
	strategy  Strategy
	rand      *rand.Rand
	schedules []bide.Schedule
	agenda    *agenda
	backend   backend
	pacers    []*pacing.Controller
	serving   queue[request] // behind the pacers, by the time of the answer
	meter     *Meter
	fetched   time.Duration // keeps the compiler from dropping prefetch
}

type request struct {
	client  int
	arrived time.Duration
	pacer   *pacing.Controller
	ticket  pacing.Ticket
}

// Run simulates the crowd under a strategy.
func (c Crowd) Run(s Strategy) CrowdResult {
	random := rand.New(rand.NewPCG(c.Seed, 0))
	r := &crowdRun{
		Crowd: &c, strategy: s, rand: random,
		schedules: make([]bide.Schedule, c.Clients),
		backend:   backend{crowd: &c, rand: random},
		meter:     NewMeter(c, s),
	}
	r.agenda = newAgenda(c.End, r.prefetch)
	for range max(c.Replicas, 1) {
		r.pacers = append(r.pacers, pacing.New(c.Interval, 0, random))
	}
	for i := range r.schedules {
		r.schedules[i] = bide.Schedule{Policy: s.Policy, Watching: true, Rand: random}
		if c.Ignores(s, i) {
			r.schedules[i].Policy = Fixed(c.Interval).Policy
		}
		r.agenda.add(time.Duration(random.Int64N(int64(c.Arrival))), i)
	}
	for {
		now, more := r.agenda.peek()
		switch {
		case r.serving.due(now) || !more && len(r.serving) > 0:
			next := r.serving.pop()
			r.finish(next.at, next.value)
		case more:
			r.arrive(now, r.agenda.take())
		default:
			return r.meter.Result()
		}
	}
}

// prefetch reads the state of clients that are about to poll. In one loop their cache misses overlap;
// met one at a time, they are most of the cost of a large crowd.
func (r *crowdRun) prefetch(due []timed[int]) {
	for _, t := range due {
		s := &r.schedules[t.value]
		r.fetched += s.Policy.Pace.Interval + s.Policy.Patience + s.Deadline + r.meter.clients[t.value].lastGood
	}
}

// arrive takes a client's request at the server.
func (r *crowdRun) arrive(now time.Duration, client int) {
	req := request{client: client, arrived: now}
	if r.PoolAt(now).Down {
		r.reply(now, req, 0, errFailed)
		return
	}
	if r.strategy.Paced {
		var admitted bool
		req.pacer = r.pacers[r.rand.IntN(len(r.pacers))]
		if req.ticket, admitted = req.pacer.Admit(now); !admitted {
			r.reply(now, req, req.pacer.Book(now, r.Interval), errFailed)
			return
		}
	}
	ready := r.backend.serve(now)
	switch {
	case r.tooLate(ready, req):
		r.reply(now+r.Interval-r.RoundTrip, req, 0, errFailed)
	case !r.strategy.Paced:
		r.reply(ready, req, 0, nil)
	}
	if r.strategy.Paced {
		r.serving.push(ready, req)
	}
}

// finish passes the backend's answer through the pacer.
func (r *crowdRun) finish(now time.Duration, req request) {
	answered := !r.tooLate(now, req)
	req.pacer.Done(now, req.ticket, answered)
	if answered {
		r.reply(now, req, req.pacer.Book(now, r.Interval), nil)
	}
}

func (r *crowdRun) tooLate(ready time.Duration, req request) bool {
	return ready-req.arrived+r.RoundTrip > r.Interval
}

// reply ends a poll, at the time when the server answers, and schedules the client's next one.
func (r *crowdRun) reply(now time.Duration, req request, hint time.Duration, err error) {
	if r.Ignores(r.strategy, req.client) {
		hint = 0
	}
	if err != nil && hint > 0 {
		err = bide.RetryAfter(err, hint)
	}
	// A watcher never gives up, so Next returns no error.
	attempt, _ := r.schedules[req.client].Next(bide.Attempt{
		Elapsed: now, Latency: now - req.arrived + r.RoundTrip, After: hint, Err: err,
	})
	r.meter.Record(req.client, req.arrived, attempt)
	r.agenda.add(now+r.RoundTrip+attempt.Wait, req.client)
}
