package limiters

import (
	"context"
	"net/http"
	"time"

	"github.com/failsafe-go/failsafe-go/adaptivelimiter"
	"github.com/platinummonkey/go-concurrency-limits/core"
	"github.com/platinummonkey/go-concurrency-limits/limit"
	"github.com/platinummonkey/go-concurrency-limits/limiter"
	"github.com/platinummonkey/go-concurrency-limits/strategy"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/internal/sim"
)

// A guard stands between a crowd and its backend.
type guard struct {
	name    string
	clients func(interval time.Duration) sim.Strategy
	wrap    func(c sim.Crowd, backend http.Handler) http.Handler
}

var (
	pacer = guard{"pacer", sim.Paced, func(c sim.Crowd, backend http.Handler) http.Handler {
		return (&bidehttp.Pacer{Interval: c.Interval}).Wrap(backend)
	}}
	queue     = peer("queue", newQueue)
	failsafe  = peer("failsafe-go", newFailsafe)
	gradient2 = peer("gradient2", newGradient2)
	vegas     = peer("vegas", newVegas)
)

// An acquire function takes a place for a request, or returns nil.
type acquire func(context.Context) (release func())

// peer answers 503 with a hint of one interval where it gets no place. Its clients back off exponentially.
func peer(name string, newAcquire func(sim.Crowd) acquire) guard {
	clients := func(interval time.Duration) sim.Strategy {
		return sim.Strategy{Policy: bide.Policy{Pace: bide.Pace{Interval: interval, MaxInterval: 16 * interval, Slow: -1}}}
	}
	return guard{name, clients, func(c sim.Crowd, backend http.Handler) http.Handler {
		acquire := newAcquire(c)
		refusal := &bidehttp.Problem{Status: http.StatusServiceUnavailable, RetryAfter: c.Interval}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			release := acquire(r.Context())
			if release == nil {
				refusal.ServeHTTP(w, r)
				return
			}
			defer release()
			backend.ServeHTTP(w, r)
		})
	}}
}

// newQueue is a semaphore that is told the number of workers. A poll waits for as long as it has offered
// to, or for half an interval.
func newQueue(c sim.Crowd) acquire {
	places := make(chan struct{}, c.Normal.Workers)
	return func(context.Context) func() {
		select {
		case places <- struct{}{}:
			return func() { <-places }
		case <-time.After(max(c.Wait, c.Interval/2)):
			return nil
		}
	}
}

// The adaptive limiters start from their default of 20, or from the number of workers if that is more.
// Each has the windows that served it best of those tried: its default of a second, except that
// Gradient2 must learn and forget sooner, or it takes a wide pool's new time of service for a queue.

func initialLimit(c sim.Crowd) int { return max(20, c.Normal.Workers) }

func newFailsafe(c sim.Crowd) acquire {
	l := adaptivelimiter.NewBuilder[any]().
		WithLimits(1, 200, uint(initialLimit(c))).
		WithQueueing(2, 3).
		Build()
	return func(ctx context.Context) func() {
		if permit, err := l.AcquirePermit(ctx); err == nil {
			return permit.Record
		}
		return nil
	}
}

func newGradient2(c sim.Crowd) acquire {
	const longWindow = 10 // samples; the default is 600
	rule, err := limit.NewGradient2Limit("", initialLimit(c), 200, 1, func(int) int { return 4 }, 0.2, longWindow, nil, nil)
	if err != nil {
		panic(err)
	}
	return following(rule, c.Interval/10)
}

func newVegas(c sim.Crowd) acquire {
	return following(limit.NewDefaultVegasLimitWithLimit("", initialLimit(c), nil, nil), time.Second)
}

func following(rule core.Limit, window time.Duration) acquire {
	const samples, minLatency = 50, 100 * time.Microsecond
	l, err := limiter.NewDefaultLimiter(rule, int64(window), int64(window), int64(minLatency), samples,
		strategy.NewSimpleStrategy(rule.EstimatedLimit()), limit.NoopLimitLogger{}, core.EmptyMetricRegistryInstance)
	if err != nil {
		panic(err)
	}
	return func(ctx context.Context) func() {
		if listener, ok := l.Acquire(ctx); ok {
			return listener.OnSuccess
		}
		return nil
	}
}
