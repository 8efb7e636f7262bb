package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/bide/bide/cmd/bide/bench/internal/child"
	"github.com/bide/bide/cmd/bide/bench/internal/nginx"
)

// measurePass times requests that are no polls. It takes the ways in a new order for each request, so
// that other work on the machine falls on all of them alike.
func measurePass() error {
	const requests = 2000 // after as many again, in which the new processes first touch their memory
	page := make([]byte, 1000)
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) }))
	defer backend.Close()

	reverse, err := child.Start("-bare", backend.URL)
	if err != nil {
		return err
	}
	defer reverse.Stop() //nolint:errcheck // the figures are in by then
	server, err := nginx.Start("upstream backend { server "+backend.Listener.Addr().String()+"; keepalive 4; }",
		`location / { proxy_pass http://backend; proxy_http_version 1.1; proxy_set_header Connection ""; }`)
	if err != nil {
		return err
	}
	defer server.Stop()
	bare, proxy := &way{name: "bare ReverseProxy", url: reverse.URLs[0]}, &way{name: "proxy", proxy: []string{"--public", "/score"}}
	stop, err := proxy.openFront(backend.URL, "GOMAXPROCS=1") // as the bare one has
	if err != nil {
		return err
	}
	defer stop()

	ways := []*way{{name: "direct", url: backend.URL}, {name: "nginx", url: server.URL}, bare, proxy}
	for range 2 * requests {
		for _, i := range rand.Perm(len(ways)) {
			if err := ways[i].timeGet("/page"); err != nil {
				return err
			}
		}
	}
	fmt.Printf("Passing through: p50 of %d GETs of 1 kB\n", requests)
	for _, w := range ways {
		w.lags = w.lags[requests:]
		fmt.Printf("  %-32s %6.3f ms\n", w.name, percentile(w.lags, 50))
	}
	target("against a bare ReverseProxy, p50", proxy.against(bare, 50), 1.05)
	return nil
}

func (w *way) timeGet(path string) error {
	began := time.Now()
	res, err := http.Get(w.url + path)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", w.name, res.Status)
	}
	_, err = io.Copy(io.Discard, res.Body)
	w.record(time.Since(began))
	return err
}
