package main

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

// serveWithModel returns a server with the default rate limit, once its real model has loaded.
func serveWithModel(t *testing.T) *testenv.Server {
	s := testenv.Serve(t, "--model", embed.DefaultModel, "--rate-limit", "1000")
	if doc := s.Wait(s.Upload(testenv.Text(-1, 1))); len(doc.Warnings) > 0 {
		t.Fatal(doc.Warnings)
	}
	return s
}

func measureBusy(t *testing.T) {
	s := serveWithModel(t)
	id := s.Upload(testenv.Text(0, 1000))
	p := startProbe(t, s.URL, id)
	s.Wait(id)
	fmt.Println("Status polls while every core is embedding:", p.stop())
}

func measureBurst(t *testing.T) {
	const files = 1000
	s := serveWithModel(t)
	p := startProbe(t, s.URL, s.Upload(testenv.Text(-1, 1)))
	documents := bidehttp.NewBatch(s.Endpoint("/documents/status"),
		func(d document.Document) bool { return d.Status.Ended() }, bide.Policy{})
	defer documents.Close()

	var clients errgroup.Group
	began, accepted := time.Now(), make([]time.Duration, files)
	for n := range files {
		clients.Go(func() error {
			doc, err := s.TryUpload(testenv.Text(n, 1))
			if accepted[n] = time.Since(began); err != nil {
				return err
			}
			p.follow(doc.ID) // the newest status is the least likely to be cached
			if doc, err = documents.Poll(t.Context(), doc.ID); err == nil && doc.Status != document.Processed {
				err = errors.New(doc.ErrorMessage)
			}
			return err
		})
	}
	err := clients.Wait()
	took, polls := time.Since(began), p.stop()
	testenv.Check(t, err)
	stored := testenv.Get[document.Collection](s.Client, "/collections/default").DocumentCount - 1
	fmt.Printf("%d uploads at once: all accepted in %.1f s, %d processed in %.1f s\n  status polls meanwhile: %s\n",
		files, quantile(accepted, 1).Seconds(), stored, took.Seconds(), polls)
}
