package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/bide/bide/cmd/bide/bench/internal/child"
	"github.com/bide/bide/cmd/bide/bench/internal/nginx"
)

// measurePass times requests that are no polls. One process can be a tenth slower than the next, so
// each round starts new ones.
func measurePass() error {
	const rounds = 9
	ways := []*way{{name: "direct"}, {name: "nginx"}, {name: "bare ReverseProxy"}, {name: "proxy", proxy: []string{"--public", "/score"}}}
	medians, ratios := map[*way][]float64{}, []float64{}
	for range rounds {
		if err := passRound(ways[0], ways[1], ways[2], ways[3]); err != nil {
			return err
		}
		for _, w := range ways {
			medians[w] = append(medians[w], percentile(w.lags, 50))
		}
		ratios = append(ratios, ways[3].against(ways[2], 50))
	}
	fmt.Printf("Passing through: p50 of %d GETs of 1 kB, in the median of %d rounds\n", passRequests, rounds)
	for _, w := range ways {
		fmt.Printf("  %-32s %6.3f ms\n", w.name, slices.Sorted(slices.Values(medians[w]))[rounds/2])
	}
	slices.Sort(ratios)
	target(fmt.Sprintf("against a bare ReverseProxy, p50 (%.2f to %.2f)", ratios[0], ratios[rounds-1]), ratios[rounds/2], 1.05)
	return nil
}

const passRequests = 2000

// passRound takes the ways in a new order for each request, so that other work on the machine falls on
// all of them alike.
func passRound(direct, viaNginx, bare, proxy *way) error {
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
	stop, err := proxy.openFront(backend.URL, "GOMAXPROCS=1") // as the bare one has
	if err != nil {
		return err
	}
	defer stop()

	direct.url, viaNginx.url, bare.url = backend.URL, server.URL, reverse.URLs[0]
	ways := []*way{direct, viaNginx, bare, proxy}
	for range 2 * passRequests { // in the first half, the new processes first touch their memory
		for _, i := range rand.Perm(len(ways)) {
			if err := ways[i].timeGet("/page"); err != nil {
				return err
			}
		}
	}
	for _, w := range ways {
		w.lags = w.lags[len(w.lags)-passRequests:]
	}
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
