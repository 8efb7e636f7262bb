package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

func measureJobs() error {
	const jobs = 100
	var (
		direct    = &way{name: "direct"}
		cached    = &way{name: "nginx", nginx: true}
		proxy     = &way{name: "proxy", proxy: []string{}}
		announced = &way{name: "proxy, refresh 20 s, announced", proxy: []string{"--refresh", "20s"}, announced: true}
	)
	err := sideBySide(func(w *way) error {
		random, ends := rand.New(rand.NewPCG(*seed, 1)), make([]time.Time, jobs)
		for i := range ends {
			ends[i] = time.Now().Add(arrival(i, jobs) + 5*time.Second + time.Duration(random.Int64N(int64(10*time.Second))))
		}
		stop, err := w.open(16, serveJobs(ends))
		if err != nil {
			return err
		}
		defer stop()
		all, ctx := errgroup.WithContext(context.Background())
		for i, end := range ends {
			all.Go(func() error {
				time.Sleep(time.Until(end))
				return w.announce(fmt.Sprint("/jobs/", i))
			})
			all.Go(func() error {
				err := awaitJob(ctx, w, i, jobs)
				w.record(time.Since(end))
				return err
			})
		}
		return all.Wait()
	}, direct, cached, proxy, announced)
	if err != nil {
		return err
	}
	printWays(fmt.Sprintf("Jobs: requests and lag, for %d of 5 to 15 s", jobs), direct, cached, proxy, announced)
	target("client requests a job", float64(proxy.clientCalls.Load())/jobs, 2.05)
	target("backend requests against direct", float64(proxy.serverCalls.Load())/float64(direct.serverCalls.Load()), 1.1)
	target("lag against direct, p99", proxy.against(direct, 99), 1.1)
	target("announced: backend requests a job", float64(announced.serverCalls.Load())/jobs, 3.05)
	target("announced: lag against direct, p50", announced.against(direct, 50), 0.04)
	target("announced: lag against direct, p99", announced.against(direct, 99), 0.05)
	return nil
}

// serveJobs answers 200 with whether a job has ended, and whose it is. Any other path is a page.
func serveJobs(ends []time.Time) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if i, err := strconv.Atoi(path.Base(r.URL.Path)); err == nil {
			fmt.Fprintf(w, `{"done": %t, "owner": %q}`, time.Now().After(ends[i]), r.Header.Get("Authorization"))
		}
	}
}

// arrival spreads clients over 2 s.
func arrival(i, of int) time.Duration { return 2 * time.Second * time.Duration(i) / time.Duration(of) }

func awaitJob(ctx context.Context, w *way, i, of int) error {
	type job struct {
		Done  bool
		Owner string
	}
	time.Sleep(arrival(i, of))
	token := fmt.Sprint("Bearer ", i)
	e := bidehttp.Endpoint{URL: fmt.Sprint(w.url, "/jobs/", i), Header: http.Header{"Authorization": {token}}, Client: ownConnection(ctx)}
	got, err := bide.Poll(ctx, bidehttp.Get(e, func(j job) bool { return j.Done || j.Owner != token }), w.policy())
	if err == nil && got.Owner != token {
		err = fmt.Errorf("%s: %q got the reply for %q", w.name, token, got.Owner)
	}
	return err
}

// measureOverload has more jobs polled than the backend can answer, and times its other pages.
func measureOverload() error {
	const jobs, workers, settling, length = 400, 2, 10 * time.Second, 30 * time.Second
	direct, proxy := &way{name: "direct"}, &way{name: "proxy", proxy: []string{}}
	err := sideBySide(func(w *way) error {
		ends := make([]time.Time, jobs)
		for i := range ends {
			ends[i] = time.Now().Add(time.Hour)
		}
		stop, err := w.open(workers, serveJobs(ends))
		if err != nil {
			return err
		}
		defer stop()
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		for i := range jobs {
			go awaitJob(ctx, w, i, jobs) //nolint:errcheck // none ends until it is cancelled
		}
		time.Sleep(settling)
		var pages errgroup.Group
		for end := time.Now().Add(length - settling); time.Now().Before(end); time.Sleep(500 * time.Millisecond) {
			pages.Go(func() error { return w.timeGet("/page") })
		}
		return pages.Wait()
	}, direct, proxy)
	if err != nil {
		return err
	}
	printWays(fmt.Sprintf("Overload: requests, and the time of other pages, with %d jobs on %d workers", jobs, workers), direct, proxy)
	target("other pages against direct, p50", proxy.against(direct, 50), 0.1)
	return nil
}
