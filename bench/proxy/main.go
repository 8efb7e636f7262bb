// Command proxy measures bide proxy beside direct polling and nginx's one-second cache: a live value with
// a crowd of viewers, private jobs, passing requests through, and an overload. It needs nginx, and takes
// about five minutes.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/bide/bide/cmd/bide/bench/internal/child"
	"github.com/bide/bide/internal/testkit"
)

var (
	only   = flag.String("run", "", "run only the parts that match this `regexp`: live, jobs, pass or overload")
	binary = flag.String("bide", "", "the bide `binary`; by default, one built from this checkout")
	seed   = flag.Uint64("seed", 1, "chooses the times of changes and the lengths of jobs")
	bare   = flag.String("bare", "", "internal: be a bare ReverseProxy of this URL")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if *bare != "" {
		target, err := url.Parse(*bare)
		if err != nil {
			return err
		}
		return child.Serve(nil, &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.SetXForwarded() // so that the backend is sent the same request
		}})
	}
	chosen, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	if *binary == "" {
		dir, err := os.MkdirTemp("", "bide-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		*binary = filepath.Join(dir, "bide")
		if out, err := exec.Command("go", "build", "-C", testkit.Root(), "-o", *binary, "./cmd/bide").CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	for _, part := range []struct {
		name string
		run  func() error
	}{{"live", measureLive}, {"jobs", measureJobs}, {"pass", measurePass}, {"overload", measureOverload}} {
		if !chosen.MatchString(part.name) {
			continue
		}
		if err := part.run(); err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
	}
	return nil
}

// target prints a figure beside the most that it should be.
func target(what string, got, most float64) {
	verdict := "met"
	if !(got <= most) { // NaN too
		verdict = "MISSED"
	}
	fmt.Printf("  %-58s %6.3f  at most %-5g %s\n", what, got, most, verdict)
}

// percentile is in milliseconds.
func percentile(times []time.Duration, p int) float64 {
	slices.Sort(times)
	return times[(len(times)-1)*p/100].Seconds() * 1000
}
