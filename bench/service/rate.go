package main

import (
	"fmt"
	"net/http"
	"runtime"
	"testing"

	"github.com/bide/bide/cmd/bide/bench/internal/child"
	"github.com/bide/bide/cmd/bide/bench/internal/wrk"
	"github.com/bide/bide/cmd/bide/internal/testenv"
	"github.com/bide/bide/internal/testkit"
)

func serveBare() error {
	runtime.GOMAXPROCS(runtime.NumCPU()) // as the service has
	const tag = `W/"0123456789abcdefghij"`
	return child.Serve(nil, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Etag", tag)
		if r.Header.Get("If-None-Match") == tag {
			w.WriteHeader(http.StatusNotModified)
		}
	}))
}

// measureRate takes the two in turn, so that other work on the machine falls on both alike.
func measureRate(t *testing.T) {
	testkit.Program(t, "wrk")
	// The document stays queued, so each poll gets a hint. The limiter counts all and refuses none.
	s := testenv.Serve(t, "--workers", "0", "--rate-limit", "1e7")
	path := "/documents/" + s.Upload(testenv.Text(0, 1))
	bare, err := child.Start("-bare")
	testenv.Check(t, err)
	defer func() { testenv.Check(t, bare.Stop()) }()

	const rounds = 9
	var ours, theirs, byClock, byCPU []float64
	for range rounds {
		b, err := wrk.Unchanged(bare.URLs[0]+path, bare.PID)
		testenv.Check(t, err)
		r, err := wrk.Unchanged(s.URL+path, s.PID())
		testenv.Check(t, err)
		ours, theirs = append(ours, r.PerSecond), append(theirs, b.PerSecond)
		byClock, byCPU = append(byClock, r.PerSecond/b.PerSecond), append(byCPU, r.PerCPUSecond/b.PerCPUSecond)
	}
	fmt.Printf("Unchanged status polls a second (median of %d rounds): the service %.0f, bare net/http %.0f\n",
		rounds, quantile(ours, 0.5), quantile(theirs, 0.5))
	fmt.Printf("  %.2f times by the clock; %.2f times for each second of the server's processor time\n",
		quantile(byClock, 0.5), quantile(byCPU, 0.5))
}
