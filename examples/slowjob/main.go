// Slowjob makes a slow job pollable. Try it with:
//
//	curl -i -X POST localhost:8001/jobs    # 202, and a Location
//	bide wait LOCATION                     # one request, answered the moment the job ends
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"log"
	"net/http"
	"sync"
	"time"

	"github.com/bide/bide/bidehttp"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8001", "address to listen on")
	flag.Parse()
	log.Fatal(http.ListenAndServe(*addr, newHandler()))
}

func newHandler() http.Handler {
	var store sync.Map // your database
	jobs := &bidehttp.Jobs[string]{Read: func(_ context.Context, id string) (bidehttp.Job[string], error) {
		if job, ok := store.Load(id); ok {
			return job.(bidehttp.Job[string]), nil
		}
		return bidehttp.Job[string]{}, bidehttp.ErrNotFound
	}}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /jobs/{id}", jobs.ServeResult)
	mux.HandleFunc("POST /jobs", func(w http.ResponseWriter, r *http.Request) {
		id := rand.Text()
		store.Store(id, bidehttp.Job[string]{Value: "brewing", ExpectedAt: time.Now().Add(8 * time.Second)})
		go func() {
			time.Sleep(8 * time.Second) // your slow work
			store.Store(id, bidehttp.Job[string]{Value: "tea is ready", Done: true})
			jobs.Changed(id)
		}()
		jobs.Accepted(w, r, id, "/jobs/"+id)
	})
	return new(bidehttp.Pacer).Wrap(mux)
}
