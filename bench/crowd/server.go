package main

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/bench/internal/child"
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
	service := func() time.Duration { return t.crowd.PoolAt(time.Since(epoch)).Service }
	if t.spins {
		return func(http.ResponseWriter, *http.Request) {
			for end := time.Now().Add(service()); time.Now().Before(end); { //nolint:revive // spinning is the work
			}
		}
	}
	// Each worker is the time at which its last request was due to end. Counting from then keeps timers
	// that fire late from lowering the capacity.
	workers := make(chan time.Duration, t.crowd.Normal.Workers)
	for range cap(workers) {
		workers <- 0
	}
	return func(http.ResponseWriter, *http.Request) {
		arrived := time.Since(epoch)
		end := max(arrived, <-workers) + service()
		time.Sleep(end - time.Since(epoch))
		workers <- end
	}
}
