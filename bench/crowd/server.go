package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/bench/internal/child"
	"github.com/bide/bide/internal/sim"
)

// serve runs the server of one trial: a replica or several, before one backend.
func serve(id string, epoch time.Time) error {
	trials := slices.Concat(rounds()...)
	i := slices.IndexFunc(trials, func(t trial) bool { return t.id() == id })
	if i < 0 {
		return fmt.Errorf("there is no trial %q", id)
	}
	t := trials[i]
	backend := t.backend(epoch)
	var replicas []http.Handler
	for range max(t.crowd.Replicas, 1) {
		if t.strategy.Paced {
			replicas = append(replicas, (&bidehttp.Pacer{Interval: interval}).Wrap(backend))
		} else {
			replicas = append(replicas, backend)
		}
	}
	return child.Serve(nil, replicas...)
}

func (t trial) backend(epoch time.Time) http.HandlerFunc {
	pool := func() sim.Pool { return t.crowd.PoolAt(time.Since(epoch)) }
	if t.spins {
		return func(http.ResponseWriter, *http.Request) {
			for end := time.Now().Add(pool().Service); time.Now().Before(end); { //nolint:revive // spinning is the work
			}
		}
	}
	type worker struct {
		due    time.Duration // when its last request was to end; timers that fire late must not lower the capacity
		random *rand.Rand
	}
	workers := make(chan worker, t.crowd.Normal.Workers)
	for i := range cap(workers) {
		workers <- worker{random: rand.New(rand.NewPCG(t.crowd.Seed, uint64(i)))}
	}
	return func(http.ResponseWriter, *http.Request) {
		arrived := time.Since(epoch)
		w := <-workers
		w.due = max(arrived, w.due) + pool().Draw(w.random)
		time.Sleep(w.due - time.Since(epoch))
		workers <- w
	}
}
