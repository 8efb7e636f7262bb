package main

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/internal/document"
	"github.com/bide/bide/internal/embed"
	"github.com/bide/bide/internal/rig"
)

// serveWithModel returns a server with the default rate limit, once its real model has loaded.
func serveWithModel(t *testing.T) *rig.Server {
	s := rig.Serve(t, "--model", embed.DefaultModel, "--rate-limit", "1000")
	if doc := s.Wait(s.Upload(rig.Text(-1, 1))); len(doc.Warnings) > 0 {
		t.Fatal(doc.Warnings)
	}
	return s
}

// probe polls a document's status 200 times a second until stop is called. It does not wait for one
// reply to send the next poll, so a stall counts for as long as it lasts.
func probe(c rig.Client, id func() string) (stop func() string) {
	var (
		polls     sync.WaitGroup
		stopped   atomic.Bool
		mu        sync.Mutex
		latencies []time.Duration
		failed    []error
	)
	polls.Go(func() {
		for tick := time.Tick(5 * time.Millisecond); !stopped.Load(); <-tick {
			polls.Go(func() {
				began := time.Now()
				err := c.Call(http.MethodGet, "/documents/"+id(), nil, nil)
				mu.Lock()
				defer mu.Unlock()
				if latencies = append(latencies, time.Since(began)); err != nil {
					failed = append(failed, err)
				}
			})
		}
	})
	return func() string {
		stopped.Store(true)
		polls.Wait()
		if len(failed) > 0 {
			return fmt.Sprintf("%s; %d failed, the first with %v", spread(latencies), len(failed), failed[0])
		}
		return spread(latencies)
	}
}

func measureBusy(t *testing.T) {
	s := serveWithModel(t)
	id := s.Upload(rig.Text(0, 1000))
	stop := probe(s.Client, func() string { return id })
	s.Wait(id)
	fmt.Println("Status polls while every core is embedding:", stop())
}

func measureBurst(t *testing.T) {
	const files = 1000
	s := serveWithModel(t)
	var newest atomic.Value // the status that is least likely to be cached
	newest.Store(s.Upload(rig.Text(-1, 1)))
	stop := probe(s.Client, func() string { return newest.Load().(string) })
	documents := bidehttp.NewBatch(s.Endpoint("/documents/status"),
		func(d document.Document) bool { return d.Status.Ended() }, bide.Policy{})
	defer documents.Close()

	var clients errgroup.Group
	began, accepted := time.Now(), make([]time.Duration, files)
	for n := range files {
		clients.Go(func() error {
			doc, err := s.TryUpload(rig.Text(n, 1))
			if accepted[n] = time.Since(began); err != nil {
				return err
			}
			newest.Store(doc.ID)
			if doc, err = documents.Poll(t.Context(), doc.ID); err == nil && doc.Status != document.Processed {
				err = errors.New(doc.ErrorMessage)
			}
			return err
		})
	}
	err := clients.Wait()
	took, polls := time.Since(began), stop()
	rig.Check(t, err)
	stored := rig.Get[document.Collection](s.Client, "/collections/default").DocumentCount - 1
	fmt.Printf("%d uploads at once: all accepted in %.1f s, %d processed in %.1f s\n  status polls meanwhile: %s\n",
		files, quantile(accepted, 1).Seconds(), stored, took.Seconds(), polls)
}
