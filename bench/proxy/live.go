package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

const (
	viewers = 1000
	changes = 24 // the lag of one is much the same for every viewer, so these are the real samples
)

func measureLive() error {
	var (
		direct    = &way{name: "direct"}
		cached    = &way{name: "nginx", nginx: true}
		proxy     = &way{name: "proxy", proxy: []string{"--public", "/score"}}
		announced = &way{name: "proxy, refresh 2 s, announced", proxy: []string{"--public", "/score", "--refresh", "2s"}, announced: true}
	)
	began := time.Now()
	if err := sideBySide(runLive, direct, cached, proxy); err != nil {
		return err
	}
	refreshes := (time.Since(began) - warmUp).Seconds()
	if err := runLive(announced); err != nil { // alone, or the two crowds would wake in each other's way
		return err
	}
	printWays(fmt.Sprintf("Live: requests and lag, for %d viewers of %d changes", viewers, changes), direct, cached, proxy, announced)
	target("backend requests a refresh", float64(proxy.serverCalls.Load())/refreshes, 1.1)
	target("client requests a viewer and change", float64(proxy.clientCalls.Load())/viewers/changes, 1.05)
	target("lag against nginx, p50", proxy.against(cached, 50), 0.45)
	target("lag against nginx, p99", proxy.against(cached, 99), 0.4)
	target("announced: lag against nginx, p50", announced.against(cached, 50), 0.1)
	target("announced: lag against nginx, p99", announced.against(cached, 99), 0.12)
	return nil
}

// warmUp is the time in which viewers arrive and get their first value. Requests are counted after it.
const warmUp = 4 * time.Second

func runLive(w *way) error {
	var score atomic.Int64
	stop, err := w.open(16, func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, score.Load()) })
	if err != nil {
		return err
	}
	defer stop()

	random, at := rand.New(rand.NewPCG(*seed, 0)), []time.Time{time.Now().Add(warmUp)}
	for i := range changes {
		at = append(at, at[i].Add(2*time.Second+time.Duration(random.Int64N(int64(2*time.Second)))))
	}
	all, ctx := errgroup.WithContext(context.Background())
	all.Go(func() error {
		time.Sleep(time.Until(at[0]))
		w.clientCalls.Store(0)
		w.serverCalls.Store(0)
		for _, next := range at[1:] {
			time.Sleep(time.Until(next))
			score.Add(1)
			if err := w.announce("/score"); err != nil {
				return err
			}
		}
		return nil
	})
	for i := range viewers {
		all.Go(func() error {
			time.Sleep(arrival(i, viewers))
			e := bidehttp.Endpoint{URL: w.url + "/score", Header: http.Header{"Cookie": {fmt.Sprint("user=", i)}}, Client: ownConnection(ctx)}
			seen := 0
			for r, err := range bide.Watch(ctx, bidehttp.Get(e, func(n int) bool { return n == changes }), w.policy()) {
				if err != nil {
					return err
				}
				for ; seen < r.Value; seen++ { // a change that was skipped is learnt with the next
					w.record(time.Since(at[seen+1]))
				}
			}
			return nil
		})
	}
	return all.Wait()
}
