package main

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/bench/internal/child"
	"github.com/bide/bide/internal/sim"
)

// run runs the trial over HTTP.
func (t trial) run() (sim.CrowdResult, error) {
	epoch := time.Now().Add(time.Second)
	server, err := child.Start("-serve", t.id(), "-epoch", strconv.FormatInt(epoch.UnixNano(), 10))
	if err != nil {
		return sim.CrowdResult{}, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	time.AfterFunc(time.Until(epoch.Add(t.crowd.End)), cancel) // a deadline would change the last attempts
	transport := &http.Transport{MaxIdleConnsPerHost: t.crowd.Clients}

	var mu sync.Mutex
	meter := sim.NewMeter(t.crowd, t.strategy)
	var clients sync.WaitGroup
	for client := range t.crowd.Clients {
		policy, route := t.strategy.Policy, balancer{transport, server.URLs, false}
		if t.crowd.Ignores(t.strategy, client) {
			policy, route.dropHints = sim.Fixed(interval).Policy, true
		}
		if t.crowd.Wait > 0 {
			policy.Hold, policy.RequestTimeout = t.crowd.Wait, t.crowd.Timeout-t.crowd.Wait
		}
		policy.Observe = func(a bide.Attempt) {
			mu.Lock()
			defer mu.Unlock()
			meter.Record(client, time.Since(epoch)-a.Latency, a)
		}
		endpoint := bidehttp.Endpoint{URL: server.URLs[0], Client: &http.Client{Transport: route}}
		source := bidehttp.Get[[]byte](endpoint, nil)
		clients.Go(func() {
			time.Sleep(time.Until(epoch.Add(rand.N(t.crowd.Arrival))))
			for range bide.Watch(ctx, source, policy) { //nolint:revive // Observe has seen each attempt
			}
		})
	}
	clients.Wait()
	transport.CloseIdleConnections()
	return meter.Result(), server.Stop()
}

// A balancer sends each request to a replica picked at random.
type balancer struct {
	transport http.RoundTripper
	urls      []string
	dropHints bool
}

func (b balancer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Host = strings.TrimPrefix(b.urls[rand.N(len(b.urls))], "http://")
	res, err := b.transport.RoundTrip(r)
	if err == nil && b.dropHints {
		res.Header.Del("Retry-After")
		res.Header.Del("Retry-After-Ms")
	}
	return res, err
}
