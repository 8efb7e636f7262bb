package sim

import (
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/internal/pacing"
)

var errFailed = errors.New("refused or timed out")

// A crowdRun is one Crowd under one Strategy.
type crowdRun struct {
	*Crowd
	strategy  Strategy
	now       time.Duration
	rand      *rand.Rand
	schedules []bide.Schedule
	agenda    *agenda
	backend   backend
	pacers    []*pacing.Controller
	serving   queue[request]  // behind the pacers, by the time of the answer
	parked    []parkedRequest // in order of arrival, and so of their deadlines
	meter     *Meter
	fetched   time.Duration // keeps the compiler from dropping prefetch
}

type request struct {
	client  int
	arrived time.Duration
	pacer   *pacing.Controller
	ticket  pacing.Ticket
}

type parkedRequest struct {
	request
	waiter *pacing.Waiter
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
	r.agenda = newAgenda(c.End, c.Clients, r.prefetch)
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
	for r.step() {
	}
	return r.meter.Result()
}

// step runs the next event, and reports whether there was one.
func (r *crowdRun) step() bool {
	const never = time.Duration(math.MaxInt64)
	arrival, answer, expiry := never, never, never
	if at, ok := r.agenda.peek(); ok {
		arrival = at
	}
	if len(r.serving) > 0 {
		answer = r.serving[0].at
	}
	if len(r.parked) > 0 {
		expiry = r.parked[0].arrived + r.patience()
	}
	r.now = min(arrival, answer, expiry)
	switch r.now {
	case never:
		return false
	case answer:
		r.finish(r.serving.pop().value)
	case expiry:
		if first := r.parked[0]; first.pacer.Unpark(first.waiter) {
			r.refuse(first.request)
		}
		r.parked = r.parked[1:]
	default:
		r.arrive(request{client: r.agenda.take(), arrived: r.now})
	}
	return true
}

func (r *crowdRun) patience() time.Duration { return r.pacers[0].Patience(r.Wait) }

// prefetch reads the state of clients that are about to poll. In one loop their cache misses overlap;
// met one at a time, they are most of the cost of a large crowd.
func (r *crowdRun) prefetch(due []timed[int]) {
	for _, t := range due {
		s := &r.schedules[t.value]
		r.fetched += s.Policy.Pace.Interval + s.Policy.Patience + s.Deadline + r.meter.clients[t.value].lastGood
	}
}

// arrive takes a client's request at the server.
func (r *crowdRun) arrive(req request) {
	switch {
	case r.PoolAt(r.now).Down:
		r.reply(r.now, req, 0, errFailed)
	case r.strategy.Paced:
		req.pacer = r.pacers[r.rand.IntN(len(r.pacers))]
		if ticket, ok := req.pacer.Admit(r.now); ok {
			r.serve(req, ticket)
		} else {
			r.park(req)
		}
	default:
		r.serve(req, pacing.Ticket{})
	}
}

func (r *crowdRun) park(req request) {
	if waiter, ok := req.pacer.Park(r.patience(), func(t pacing.Ticket) { r.serve(req, t) }); ok {
		r.parked = append(r.parked, parkedRequest{req, waiter})
	} else {
		r.refuse(req)
	}
}

func (r *crowdRun) refuse(req request) {
	r.reply(r.now, req, req.pacer.Book(r.now, r.Interval), errFailed)
}

// serve hands a request to the backend.
func (r *crowdRun) serve(req request, ticket pacing.Ticket) {
	ready := r.backend.serve(r.now)
	switch {
	case r.tooLate(ready, req):
		r.reply(req.arrived+r.Timeout-r.RoundTrip, req, 0, errFailed)
	case !r.strategy.Paced:
		r.reply(ready, req, 0, nil)
	}
	if r.strategy.Paced {
		req.ticket = ticket
		r.serving.push(ready, req)
	}
}

// finish passes the backend's answer through the pacer.
func (r *crowdRun) finish(req request) {
	answered := !r.tooLate(r.now, req)
	req.pacer.Done(r.now, req.ticket, answered)
	if answered { // as in a real server, a client that has gone gets no slot
		r.reply(r.now, req, req.pacer.Book(r.now, r.Interval), nil)
	}
}

func (r *crowdRun) tooLate(ready time.Duration, req request) bool {
	return ready-req.arrived+r.RoundTrip > r.Timeout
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
