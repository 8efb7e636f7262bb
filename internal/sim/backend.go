package sim

import (
	"math/rand/v2"
	"time"
)

// A Pool is what stands behind a handler: workers that each serve one request at a time, in order of
// arrival. A Pool with no workers is hung: requests wait until it is replaced.
type Pool struct {
	Workers int
	Service time.Duration // the mean time for one request
	Random  bool          // service times are exponential, not constant
	Jitter  float64       // or they vary evenly, by up to this share
	Cached  float64       // the share of requests that need no worker
	Down    bool          // connections are refused
}

// PoolOf returns a pool of even workers that together serve capacity requests a second.
func PoolOf(workers int, capacity float64) Pool {
	service := float64(workers) / capacity * float64(time.Second)
	return Pool{Workers: workers, Service: time.Duration(min(service, float64(time.Hour)))}
}

// Capacity is the requests a second that the pool can serve.
func (p Pool) Capacity() float64 {
	if p.Workers == 0 {
		return 0
	}
	return float64(p.Workers) / p.Service.Seconds() / (1 - p.Cached)
}

// Draw returns the time that one request takes.
func (p Pool) Draw(r *rand.Rand) time.Duration {
	if p.Random {
		return time.Duration(float64(p.Service) * r.ExpFloat64())
	}
	if p.Jitter > 0 {
		return time.Duration(float64(p.Service) * (1 + p.Jitter*(2*r.Float64()-1)))
	}
	return p.Service
}

// A backend is a crowd's Pool in operation.
type backend struct {
	crowd     *Crowd
	rand      *rand.Rand
	busy      queue[struct{}] // when each busy worker will be free
	lastStart time.Duration
}

// serve takes a request and returns the time at which its answer will be ready. As in most real
// servers, the work is done even if the client gives up.
func (b *backend) serve(now time.Duration) time.Duration {
	if cached := b.crowd.PoolAt(now).Cached; cached > 0 && b.rand.Float64() < cached {
		return now + 20*time.Microsecond
	}
	start := max(now, b.lastStart)
	if b.crowd.PoolAt(start).Workers == 0 {
		start = b.crowd.Fault.To
	}
	for b.busy.due(start) || len(b.busy) >= max(b.crowd.PoolAt(start).Workers, 1) {
		start = max(start, b.busy.pop().at)
	}
	b.lastStart = start

	pool := b.crowd.PoolAt(start)
	if pool.Workers == 0 { // it hung while this request waited
		start, pool = b.crowd.Fault.To, b.crowd.Normal
	}
	service := pool.Draw(b.rand)
	b.busy.push(start+service, struct{}{})
	return start + service
}
