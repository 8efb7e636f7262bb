package main

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/bench/internal/child"
)

// Each server answers GET /jobs/{id}, holds it if asked, and says at /held how many it holds.
func serve(name string) error {
	if name == "bare" {
		return serveBare()
	}
	return serveBide()
}

func serveBare() error {
	const tag = `W/"0123456789abcdef"`
	var held atomic.Int64
	draining, drain := context.WithCancel(context.Background())
	return child.Serve(drain, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/held" {
			fmt.Fprint(w, held.Load())
			return
		}
		w.Header().Set("Etag", tag)
		switch {
		case r.Header.Get("If-None-Match") == tag:
			w.WriteHeader(http.StatusNotModified)
		case r.Header.Get("Prefer") != "":
			held.Add(1)
			select {
			case <-time.After(25 * time.Second):
			case <-draining.Done():
			case <-r.Context().Done():
			}
		}
	}))
}

func serveBide() error {
	var ends sync.Map // of time.Time, by id
	jobs := &bidehttp.Jobs[job]{Read: func(_ context.Context, id string) (bidehttp.Job[job], error) {
		end, done := ends.Load(id)
		at, _ := end.(time.Time)
		return bidehttp.Job[job]{Value: job{ID: id, EndedAt: at}, Done: done}, nil
	}}
	var pacer bidehttp.Pacer
	limiter := bidehttp.Limiter{Rate: 1e6} // it does all its work, and refuses nothing
	mux := http.NewServeMux()
	mux.Handle("GET /jobs/{id}", limiter.Wrap(pacer.Wrap(http.HandlerFunc(jobs.ServeStatus))))
	mux.HandleFunc("POST /jobs/{id}/end", func(_ http.ResponseWriter, r *http.Request) {
		ends.Store(r.PathValue("id"), time.Now())
		jobs.Changed(r.PathValue("id"))
	})
	mux.HandleFunc("GET /held", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, pacer.Load().Held) })
	return child.Serve(pacer.Drain, mux)
}

type job struct {
	ID      string
	EndedAt time.Time
}
