package limiters

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/internal/sim"
)

// run runs a crowd against a guard, in virtual time. The seed fixes the clients and the backend; the
// guards, and the order of goroutines, have chance of their own.
func run(t *testing.T, c sim.Crowd, g guard) (result sim.CrowdResult) {
	synctest.Test(t, func(*testing.T) {
		epoch, clients := time.Now(), g.clients(c.Interval)
		h := g.wrap(c, backend(c, epoch))
		meter := sim.NewMeter(c, clients)
		var mu sync.Mutex
		var running sync.WaitGroup
		for client := range c.Clients {
			running.Go(func() {
				random := rand.New(rand.NewPCG(c.Seed, uint64(client)+1))
				schedule := bide.Schedule{Policy: clients.Policy, Watching: true, Rand: random}
				time.Sleep(time.Duration(random.Int64N(int64(c.Arrival))))
				for sent := time.Since(epoch); sent < c.End; sent = time.Since(epoch) {
					a := poll(c, h, &running)
					a.Elapsed = time.Since(epoch)
					a.Latency = a.Elapsed - sent
					a, _ = schedule.Next(a) // a watcher never gives up
					mu.Lock()
					meter.Record(client, sent, a)
					mu.Unlock()
					time.Sleep(a.Wait)
				}
			})
		}
		running.Wait()
		result = meter.Result()
	})
	return result
}

// backend serves in order of arrival, and finishes work whose client has gone.
func backend(c sim.Crowd, epoch time.Time) http.HandlerFunc {
	workers := make(chan *rand.Rand, c.Normal.Workers)
	for i := range cap(workers) {
		workers <- rand.New(rand.NewPCG(c.Seed, ^uint64(i)))
	}
	return func(http.ResponseWriter, *http.Request) {
		random := <-workers
		time.Sleep(c.PoolAt(time.Since(epoch)).Draw(random))
		workers <- random
	}
}

var errRefused = errors.New("refused")

func poll(c sim.Crowd, h http.Handler, running *sync.WaitGroup) bide.Attempt {
	ctx, cancel := context.WithTimeout(context.Background(), c.Timeout)
	defer cancel()
	r := (&http.Request{Method: http.MethodGet}).WithContext(ctx)
	if c.Wait > 0 {
		r.Header = http.Header{"Prefer": {fmt.Sprint("wait=", c.Wait.Seconds())}}
	}
	w := &reply{header: http.Header{}}
	running.Go(func() {
		h.ServeHTTP(w, r)
		cancel()
	})
	if <-ctx.Done(); errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return bide.Attempt{Err: ctx.Err()}
	}
	millis, _ := strconv.Atoi(w.header.Get("Retry-After-Ms"))
	a := bide.Attempt{After: time.Duration(millis) * time.Millisecond}
	if w.status == http.StatusServiceUnavailable {
		a.Err = bide.RetryAfter(errRefused, a.After)
	}
	return a
}

type reply struct {
	header http.Header
	status int
}

func (w *reply) Header() http.Header         { return w.header }
func (w *reply) WriteHeader(status int)      { w.status = status }
func (w *reply) Write(b []byte) (int, error) { return len(b), nil }
