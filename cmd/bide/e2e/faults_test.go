package e2e

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/testenv"
	"github.com/bide/bide/internal/testkit"
)

var (
	faults     = flag.Bool("faults", false, "run the fault test, which takes minutes")
	faultsPort = flag.String("faults-port", "18560", "first of nine ports for the fault test's PostgreSQL and S3")
)

// ownServices starts a PostgreSQL and an S3 that no other test uses, and returns their control.
func ownServices(t *testing.T) (services func(args ...string) string) {
	t.Setenv("BIDE_SERVICES_PORT", *faultsPort)
	services = func(args ...string) string {
		t.Helper()
		cmd := exec.Command(filepath.Join(testkit.Root(), ".ci", "services"), args...)
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		testenv.Check(t, err)
		return string(out)
	}
	t.Cleanup(func() { services("remove") })
	for line := range strings.Lines(services("start")) {
		name, value, _ := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		t.Setenv(name, strings.Trim(value, "'\n"))
	}
	return services
}

func TestFiveHundredDocumentsThroughFaults(t *testing.T) {
	if !*faults {
		t.Skip("takes minutes; run it with: go test ./cmd/bide/e2e -run Faults -faults -timeout 0")
	}
	const files, sections, readers, outage = 500, 3, 3, 8 * time.Second
	services := ownServices(t)
	embedder := testenv.NewEmbedder(t, testenv.Taking(150*time.Millisecond))
	c := newCluster(t, embedder.Flags()...)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Minute)
	defer cancel()
	clients, ctx := errgroup.WithContext(ctx)

	cursor := testenv.Get[bidehttp.Page[document.Event]](c.Client, "/documents/feed").Cursor
	heard := make([][]string, readers)
	for i := range heard {
		clients.Go(func() (err error) {
			heard[i], err = readFeed(ctx, c.Client, cursor, files)
			return err
		})
	}

	ids, accepted := make([]string, files), new(atomic.Int64)
	clients.Go(func() error {
		senders := make(chan struct{}, 4)
		for n := range files {
			senders <- struct{}{}
			clients.Go(func() (err error) {
				ids[n], err = uploadThroughFaults(ctx, c.Client, n, sections)
				if <-senders; err == nil {
					accepted.Add(1)
					// With a deadline, a wait outlasts the five minutes in which nothing changes.
					result := bidehttp.Result[document.Document](c.Endpoint("/documents/" + ids[n] + "/result"))
					_, err = bide.Poll(ctx, result, bide.Policy{})
				}
				return err
			})
		}
		return nil
	})

	restart := func(s *testenv.Server) func() {
		return func() { s.Kill(); time.Sleep(outage); s.Start() }
	}
	interrupt := func(service string) func() {
		return func() {
			services("stop", service)
			api := c.replicas[0]
			if err := api.Call(http.MethodGet, "/health", nil, nil); !refused(err, http.StatusServiceUnavailable) {
				t.Errorf("without %s, readiness is %v", service, err)
			}
			testenv.Get[[]byte](api.Client, "/health/live")
			time.Sleep(outage)
			services("start", service)
		}
	}
	for _, fault := range []struct {
		at   int64
		what string
		do   func()
	}{
		{40, "kill a worker", c.replicas[1].Kill},
		{100, "restart PostgreSQL", interrupt("postgres")},
		{160, "bring the worker back", func() { c.replicas[1].Start() }},
		{220, "stop S3", interrupt("s3")},
		{280, "kill the API replica", c.replicas[0].Kill},
		{340, "kill the other worker", c.replicas[2].Kill},
		{400, "bring both back", func() { c.replicas[0].Start(); c.replicas[2].Start() }},
		{440, "take the embedder away, and kill servers", func() { loseEmbedderAndServers(t, embedder, c.replicas[2]) }},
		{files, "kill the first worker again", restart(c.replicas[1])},
	} {
		testenv.Eventually(t, "it is time to "+fault.what, func() bool { return accepted.Load() >= fault.at || ctx.Err() != nil })
		t.Logf("%s at %d uploads: %s", time.Now().Format(time.TimeOnly), accepted.Load(), fault.what)
		fault.do()
	}
	testenv.Check(t, clients.Wait())

	if docs := testenv.Get[[]document.Document](c.Client, "/documents/"); len(docs) != files {
		t.Errorf("%d documents, want %d", len(docs), files)
	}
	for n, id := range ids {
		if doc := c.Document(id); doc.Status != document.Processed || doc.ChunkCount != sections {
			t.Errorf("file %d ended as %+v", n, doc)
		}
		findOnce(t, c.Client, testenv.Marker(n, 0), id)
		if added := slices.Index(heard[0], "added "+id); added < 0 || slices.Index(heard[0], "processed "+id) < added {
			t.Errorf("the events of file %d are missing or out of order", n)
		}
	}
	late, err := readFeed(t.Context(), c.Client, cursor, files)
	for i, events := range append(heard, late) {
		if err != nil || len(events) != 2*files || !slices.Equal(events, late) {
			t.Errorf("reader %d heard %d events, want the same %d as a late one: %v", i, len(events), 2*files, err)
		}
	}
}

// loseEmbedderAndServers takes the embedder away for five minutes. It kills a worker of the cluster
// and a server on SQLite twenty times: ten during the outage, and ten while they catch up.
func loseEmbedderAndServers(t *testing.T, embedder *testenv.Embedder, worker *testenv.Server) {
	const outage, kills, files, sections = 5 * time.Minute, 20, 50, 40
	lone := testenv.Serve(t, embedder.Flags("--workers", "1")...)
	killBoth := func(pause time.Duration) {
		for range kills / 2 {
			time.Sleep(pause)
			for _, s := range []*testenv.Server{lone, worker} {
				s.Kill()
				s.Start()
			}
		}
	}

	embedder.Down.Store(true)
	ids := make([]string, files)
	for n := range ids {
		ids[n] = lone.Upload(testenv.Text(n, sections))
	}
	killBoth(outage / (kills / 2))
	for n, id := range ids {
		if doc := lone.Document(id); doc.Status != document.Processing || !strings.Contains(doc.WaitingOn, "500") {
			t.Errorf("at the end of the outage, file %d is %+v", n, doc)
		}
		findOnce(t, lone.Client, testenv.Marker(n, 0), id)
	}
	embedder.Down.Store(false)
	killBoth(time.Second / 2)
	for n, id := range ids {
		if doc := lone.Wait(id); doc.ChunkCount != sections || len(doc.Warnings) > 0 {
			t.Errorf("file %d ended as %+v", n, doc)
		}
	}
}

// uploadThroughFaults sends a file until it is accepted, as bide upload does.
func uploadThroughFaults(ctx context.Context, c testenv.Client, n, sections int) (id string, err error) {
	doc, err := bide.Poll(ctx, bide.Func(func(context.Context) (document.Document, bool, error) {
		time.Sleep(100 * time.Millisecond) // spreads the uploads over the faults
		doc, err := c.TryUpload(testenv.Text(n, sections))
		return doc, true, err
	}), bide.Policy{MaxErrors: 15})
	return doc.ID, err
}

// readFeed returns the events after cursor, until n documents have been processed.
func readFeed(ctx context.Context, c testenv.Client, cursor string, n int) (events []string, err error) {
	feed := bidehttp.Follow[document.Event](c.Endpoint("/documents/feed")).Since(cursor)
	for page, err := range bide.Watch(ctx, feed, bide.Policy{}) {
		if err != nil {
			return events, fmt.Errorf("the feed, with %d documents to go: %w", n, err)
		}
		for _, event := range page.Value.Items {
			events = append(events, string(event.Kind)+" "+event.Document.ID)
			if event.Kind == document.EventProcessed {
				n--
			}
		}
		if n <= 0 {
			break
		}
	}
	return events, nil
}
