package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide"
	"github.com/bide/bide/cmd/bide/bench/internal/nginx"
)

// readTime is how long the backend works on a request.
const readTime = 20 * time.Millisecond

// A way is one route from clients to a backend of its own, and what was measured on it.
type way struct {
	name      string
	nginx     bool
	proxy     []string // if not nil, the flags of bide proxy
	announced bool

	url, announceURL         string
	clientCalls, serverCalls atomic.Int64

	mu   sync.Mutex
	lags []time.Duration
}

// open starts a backend that has so many workers, and what stands in front of it.
func (w *way) open(workers int, h http.HandlerFunc) (stop func(), err error) {
	busy := make(chan struct{}, workers)
	backend := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		w.serverCalls.Add(1)
		select {
		case busy <- struct{}{}:
		case <-r.Context().Done():
			return
		}
		defer func() { <-busy }()
		time.Sleep(readTime)
		h(rw, r)
	}))
	stopFront, err := w.openFront(backend.URL)
	if err != nil {
		backend.Close()
		return nil, err
	}
	return func() { stopFront(); backend.Close() }, nil
}

func (w *way) openFront(backend string, env ...string) (stop func(), err error) {
	switch {
	case w.nginx:
		server, err := nginx.Start("proxy_cache_path cache keys_zone=micro:1m;", "location / { proxy_pass "+backend+`;
			proxy_cache micro; proxy_cache_key $request_uri$http_authorization; proxy_cache_valid 200 1s;
			proxy_cache_lock on; proxy_cache_use_stale updating; }`)
		if err != nil {
			return nil, err
		}
		w.url = server.URL
		return server.Stop, nil
	case w.proxy != nil:
		cmd := exec.Command(*binary, append([]string{
			"proxy", "--upstream", backend, "--addr", "127.0.0.1:0", "--announce-addr", "127.0.0.1:0",
		}, w.proxy...)...)
		cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return nil, err
		}
		stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
		if _, err := fmt.Fscanf(bufio.NewReader(stdout), "Serving on %s\nAnnounce changes at %s\n", &w.url, &w.announceURL); err != nil {
			stop()
			return nil, err
		}
		return stop, nil
	}
	w.url = backend
	return func() {}, nil
}

// policy has a client's defaults behind the proxy, and elsewhere polls every 2 s.
func (w *way) policy() bide.Policy {
	policy := bide.Policy{Observe: func(bide.Attempt) { w.clientCalls.Add(1) }}
	if w.proxy == nil {
		policy.Pace.Interval, policy.Hold = 2*time.Second, -1
	}
	return policy
}

func (w *way) announce(path string) error {
	if !w.announced {
		return nil
	}
	res, err := http.Post(w.announceURL+path, "", nil)
	if err != nil {
		return err
	}
	return res.Body.Close()
}

func (w *way) record(lag time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lags = append(w.lags, lag)
}

// against is w's lag at a percentile, over that of its peer.
func (w *way) against(peer *way, p int) float64 {
	return percentile(w.lags, p) / percentile(peer.lags, p)
}

// ownConnection returns a client that shares no connection, as a user's browser does not.
func ownConnection(ctx context.Context) *http.Client {
	transport := new(http.Transport)
	context.AfterFunc(ctx, transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

// sideBySide runs a case on several ways at once.
func sideBySide(run func(*way) error, ways ...*way) error {
	var all errgroup.Group
	for _, w := range ways {
		all.Go(func() error { return run(w) })
	}
	return all.Wait()
}

func printWays(title string, ways ...*way) {
	fmt.Printf("%s\n  %-32s %8s %8s %10s %10s\n", title, "", "client", "backend", "p50", "p99")
	for _, w := range ways {
		fmt.Printf("  %-32s %8d %8d %7.0f ms %7.0f ms\n",
			w.name, w.clientCalls.Load(), w.serverCalls.Load(), percentile(w.lags, 50), percentile(w.lags, 99))
	}
}
