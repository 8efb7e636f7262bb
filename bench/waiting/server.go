package main

import (
	"context"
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

// plain gives no hints and holds nothing.
func (j *jobs) plain() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /jobs/{id}", func(w http.ResponseWriter, r *http.Request) {
		j.start(r.PathValue("id"))
		w.Header().Set("Location", "http://"+r.Host+r.URL.Path)
		w.WriteHeader(http.StatusAccepted)
	})
	mux.HandleFunc("GET /jobs/{id}", func(w http.ResponseWriter, r *http.Request) {
		if time.Now().Before(j.end(r.PathValue("id"))) {
			w.WriteHeader(http.StatusAccepted)
		}
	})
	return mux
}

type status struct{ Done bool }

// bide revises each job's estimate once a second.
func (j *jobs) bide() http.Handler {
	served := &bidehttp.Jobs[status]{Read: func(_ context.Context, id string) (bidehttp.Job[status], error) {
		left := time.Until(j.end(id))
		expected := time.Now().Add(time.Duration(float64(left) * j.plans[id].misjudge))
		return bidehttp.Job[status]{Value: status{left <= 0}, Done: left <= 0, ExpectedAt: expected}, nil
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
