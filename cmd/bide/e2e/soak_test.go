package e2e

import (
	"context"
	"errors"
	"flag"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

var soak = flag.Duration("soak", 0, "how long to run the soak test")

func TestSoak(t *testing.T) {
	if *soak == 0 {
		t.Skip("takes long; run it with: go test ./cmd/bide/e2e -run Soak -v -timeout 0 -soak 10m")
	}
	s := testenv.Serve(t, testenv.NewEmbedder(t, testenv.Taking(50*time.Millisecond)).Flags()...)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()

	var load errgroup.Group
	var cycles atomic.Int64
	for range 4 {
		load.Go(func() (err error) {
			for tick := time.Tick(time.Second / 2); ctx.Err() == nil && err == nil; <-tick {
				err = uploadAndDelete(s.Client, int(cycles.Add(1)))
			}
			return err
		})
	}
	feed := bidehttp.Follow[document.Event](s.Endpoint("/documents/feed"))
	for range 50 {
		load.Go(func() error {
			for ctx.Err() == nil { // each reader hangs up amid a hold, and another takes its place
				visit, leave := context.WithTimeout(ctx, 5*time.Second)
				_, _ = bide.Poll(visit, feed, bide.Policy{})
				leave()
			}
			return nil
		})
	}

	const samples = 120
	slack := map[string]float64{ // beyond a tenth
		"process_resident_memory_bytes": 4 << 20,
		"go_memstats_heap_alloc_bytes":  2 << 20,
		"go_goroutines":                 10,
		"process_open_fds":              10,
	}
	series := map[string][]float64{}
	for range samples {
		time.Sleep(*soak / samples)
		for name := range slack {
			series[name] = append(series[name], s.Metric(name))
		}
	}
	stop()
	testenv.Check(t, load.Wait())

	t.Logf("%d documents came and went", cycles.Load())
	for name, values := range series {
		// The first quarter is for caches and pools to fill.
		early, late := median(values[samples/4:samples/2]), median(values[samples*3/4:])
		t.Logf("%s: %.0f in the second quarter, %.0f in the last", name, early, late)
		if late > 1.1*early+slack[name] {
			t.Errorf("%s grows", name)
		}
	}
}

// uploadAndDelete takes a document through its life. Every fifth is deleted before it is processed.
func uploadAndDelete(c testenv.Client, n int) error {
	name, content := testenv.Text(n, 5)
	if n%4 == 0 {
		name, content = "log.pdf", extracttest.PDF(testenv.Section(n, 0), testenv.Section(n, 1))
	}
	doc, err := c.TryUpload(name, content)
	if err != nil {
		return err
	}
	if n%5 != 0 {
		_, err = c.TryWait(doc.ID)
		err = errors.Join(err,
			c.Call(http.MethodPost, "/search/", map[string]string{"query_text": testenv.Marker(n, 0)}, nil),
			c.Call(http.MethodGet, "/documents/"+doc.ID+"/file", nil, nil))
	}
	return errors.Join(err, c.Call(http.MethodDelete, "/documents/"+doc.ID, nil, nil))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
