package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bide/bide/bidehttp"
)

// A plan is how one job will go.
type plan struct {
	duration time.Duration
	misjudge float64 // the server's estimate of the time left is this many times the truth
}

// jobs serves POST /jobs/{id}, which starts a job, and GET /jobs/{id}, which is 202 until it has ended.
type jobs struct {
	plans map[string]plan
	ends  sync.Map // of time.Time, by id
	polls atomic.Int64
}

func newJobs(plans []plan) *jobs {
	j := &jobs{plans: map[string]plan{}}
	for i, p := range plans {
		j.plans[strconv.Itoa(i)] = p
	}
	return j
}

func (j *jobs) start(id string) { j.ends.Store(id, time.Now().Add(j.plans[id].duration)) }

func (j *jobs) end(id string) time.Time {
	end, _ := j.ends.Load(id)
	return end.(time.Time)
}

func (j *jobs) counting(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			j.polls.Add(1)
		}
		next.ServeHTTP(w, r)
	})
}

type server struct {
	name  string
	serve func(*jobs) http.Handler
}

var (
	helpful  = server{"bide", (*jobs).bide}
	plain    = server{"plain", showing(nil)}
	steady   = server{"plain, steady progress", showing(func(share float64) float64 { return share })}
	stalling = server{"plain, stalls at 99%", showing(func(share float64) float64 { return min(2*share, 0.99) })}
	jumping  = server{"plain, jumps from 50%", showing(func(share float64) float64 { return share / 2 })}
)

func showing(progress func(share float64) float64) func(*jobs) http.Handler {
	return func(j *jobs) http.Handler { return j.plain(progress) }
}

// plain gives no hints and holds nothing. If progress is set, it turns the share of a job's time that has
// passed into the progress that is shown.
func (j *jobs) plain(progress func(share float64) float64) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /jobs/{id}", func(w http.ResponseWriter, r *http.Request) {
		j.start(r.PathValue("id"))
		w.Header().Set("Location", "http://"+r.Host+r.URL.Path)
		w.WriteHeader(http.StatusAccepted)
	})
	mux.HandleFunc("GET /jobs/{id}", func(w http.ResponseWriter, r *http.Request) {
		id := r.PathValue("id")
		left := time.Until(j.end(id))
		if left <= 0 {
			return
		}
		w.WriteHeader(http.StatusAccepted)
		if progress != nil {
			fmt.Fprintf(w, `{"percent": %d}`, int(100*progress(1-left.Seconds()/j.plans[id].duration.Seconds())))
		}
	})
	return mux
}

type status struct {
	Done    bool
	Percent int `json:",omitempty"`
}

// bide revises each job's estimate once a second.
func (j *jobs) bide() http.Handler {
	served := &bidehttp.Jobs[status]{Read: func(_ context.Context, id string) (bidehttp.Job[status], error) {
		left := time.Until(j.end(id))
		expected := time.Now().Add(time.Duration(float64(left) * j.plans[id].misjudge))
		return bidehttp.Job[status]{Value: status{Done: left <= 0}, Done: left <= 0, ExpectedAt: expected}, nil
	}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /jobs/{id}", func(w http.ResponseWriter, r *http.Request) {
		id := r.PathValue("id")
		j.start(id)
		go func() {
			for end := j.end(id); time.Now().Before(end); {
				time.Sleep(min(time.Until(end), time.Second))
				served.Changed(id)
			}
		}()
		served.Accepted(w, r, id, r.URL.Path)
	})
	mux.HandleFunc("GET /jobs/{id}", served.ServeResult)
	mux.HandleFunc("GET /status", served.ServeBatch)
	return new(bidehttp.Pacer).Wrap(mux)
}
