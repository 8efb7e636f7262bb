package sim

import "time"

// A Span is the time from From up to To.
type Span struct{ From, To time.Duration }

func (s Span) has(t time.Duration) bool { return s.From <= t && t < s.To }

// A Crowd is a case to run: clients that poll for ever, and a server that has a fault for a while.
type Crowd struct {
	Clients   int
	Interval  time.Duration // between a client's polls when all is well
	Timeout   time.Duration // how long a client waits for a reply
	Wait      time.Duration // what its polls offer with Prefer: wait, though none is held; zero for no offer
	RoundTrip time.Duration
	Arrival   time.Duration // the clients' first polls are spread over this long
	Ignoring  float64       // the share of a paced crowd that ignores hints
	Replicas  int           // servers, picked at random, that share the Pool; zero means one
	Seed      uint64

	Normal, Faulty Pool
	Fault          Span          // when Faulty stands in for Normal; recovery is timed from its end
	Ramp           time.Duration // how long the time of service takes to reach that of Faulty

	Trouble Span // when most figures are measured; it includes the onset
	Settled Span // when load is measured; before it come polls that no policy could have recalled
	End     time.Duration
}

// PoolAt returns the pool that serves at a given time.
func (c *Crowd) PoolAt(t time.Duration) Pool {
	if !c.Fault.has(t) {
		return c.Normal
	}
	pool := c.Faulty
	if left := c.Fault.From + c.Ramp - t; left > 0 {
		pool.Service -= time.Duration(float64(pool.Service-c.Normal.Service) * left.Seconds() / c.Ramp.Seconds())
	}
	return pool
}

// Ignores reports whether a client ignores hints. Such a client keeps a [Fixed] timer instead.
func (c *Crowd) Ignores(s Strategy, client int) bool {
	return s.Paced && float64(client) < c.Ignoring*float64(c.Clients)
}
