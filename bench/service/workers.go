package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/testenv"
)

// measureWorkers gives each worker process one job at a time, and an endpoint that is the slow part.
func measureWorkers(t *testing.T) {
	const call = 400 * time.Millisecond
	embedder := testenv.NewEmbedder(t, testenv.Taking(call))
	for _, load := range []struct {
		name            string
		files, sections int
	}{{"48 small documents", 48, 2}, {"one large document", 1, 48 * 16}} {
		var seconds []float64
		for _, workers := range []int{1, 4} {
			t.Run(fmt.Sprint(workers), func(t *testing.T) {
				flags := embedder.Flags(testenv.SharedStorage(t)...)
				seconds = append(seconds, timeWorkers(t, flags, workers, load.files, load.sections).Seconds())
			})
		}
		if len(seconds) < 2 {
			t.SkipNow()
		}
		fmt.Printf("%s, at %v a call: one worker %.1f s, four %.1f s: %.2f times sooner\n",
			load.name, call, seconds[0], seconds[1], seconds[0]/seconds[1])
	}
}

func timeWorkers(t *testing.T, flags []string, workers, files, sections int) time.Duration {
	api := testenv.Serve(t, append(flags, "--workers", "0")...)
	for range workers {
		testenv.Serve(t, append(flags, "--workers", "1")...)
	}
	api.Wait(api.Upload(testenv.Text(-1, 1))) // a new bucket's first write is slow

	began := time.Now()
	var ids []string
	for n := range files {
		ids = append(ids, api.Upload(testenv.Text(n, sections)))
	}
	for _, id := range ids {
		api.Wait(id)
	}
	return time.Since(began)
}
