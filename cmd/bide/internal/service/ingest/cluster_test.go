package ingest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
	"github.com/bide/bide/cmd/bide/internal/service/queue"
	"github.com/bide/bide/cmd/bide/internal/service/search"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

func TestOneDocumentSpreadsOverAllWorkers(t *testing.T) {
	t.Parallel()
	db, calls := storetest.Postgres(t), newTurnstile()
	mock := newEndpoint(t, 8, calls.intercept)
	timing := quick()
	timing.poll = time.Hour // so workers must be woken
	for range 4 {
		open(t, db, Config{LoadEmbedder: mock.load, timing: timing})
	}
	told := make(chan Change, 1000)
	api := open(t, db, Config{Workers: noWorkers, OnChange: func(c Change) { told <- c }})
	for listening := false; !listening; {
		listening = receive(t, told).All
	}
	id := api.upload("a", pages("word", 6*batchSize)).ID
	for len(told) > 0 {
		<-told
	}
	for range 4 {
		receive(t, calls.arrived)
	}
	close(calls.pass)
	for {
		if c := receive(t, told); c.Feed && slices.Contains(c.IDs, id) && api.get(id).Status == document.Processed {
			break
		}
	}
	mock.wantEachOnce(t, 6*batchSize)
}

func TestSilentWorkersJobIsTakenOver(t *testing.T) {
	t.Parallel()
	db := storetest.Postgres(t)
	mock, hanging := hangOn(t, 2)
	silent := open(t, db, Config{LoadEmbedder: mock.load}) // whose heartbeat never comes
	start := silent.cursor()
	id := silent.upload("a", pages("word", 3*batchSize)).ID
	receive(t, hanging)

	timing := quick()
	timing.heartbeat, timing.silence = 50*time.Millisecond, time.Second
	other := open(t, db, Config{LoadEmbedder: mock.load, timing: timing})
	if doc := other.processed(id); doc.ChunkCount != 3*batchSize {
		t.Errorf("%d chunks", doc.ChunkCount)
	}
	if got := other.events(start)[id]; got != "added processed" {
		t.Errorf("events: %s", got)
	}
}

func TestJobThatRunsTwiceCountsOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		calls := newTurnstile()
		reading, proceed := make(chan struct{}, 10), make(chan struct{})
		s := open(t, db, Config{Workers: 2, LoadEmbedder: newEndpoint(t, 8, calls.intercept).load,
			Extractor: extractorFunc(func(ctx context.Context, req extract.Request) (extract.Result, error) {
				reading <- struct{}{}
				<-proceed
				return readPages(ctx, req)
			})})
		start := s.cursor()
		id := s.upload("a", pages("word", 3)).ID
		receive(t, reading)
		check(t, s.maintenance.rescue(t.Context(), -time.Hour))
		receive(t, reading)
		close(proceed)
		receive(t, calls.arrived)
		check(t, s.maintenance.rescue(t.Context(), -time.Hour))
		receive(t, calls.arrived)
		close(calls.pass)

		doc := s.processed(id)
		eventually(t, "both runs are over", func() bool {
			busy, err := s.queue.Documents(t.Context())
			return err == nil && len(busy) == 0
		})
		if got := s.events(start)[id]; doc.ChunkCount != 3 || len(s.find("word1", 1)) != 3 || got != "added processed" {
			t.Errorf("%d chunks, and the events %s", doc.ChunkCount, got)
		}
	})
}

// Both runs of a job share its row in the queue, so the first to end must leave the work done.
func TestWorkerTakenForDeadSavesWhatItRead(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		reading := make(chan chan struct{}, 2)
		s := open(t, db, Config{Workers: 2,
			Extractor: extractorFunc(func(ctx context.Context, req extract.Request) (extract.Result, error) {
				proceed := make(chan struct{})
				reading <- proceed
				<-proceed
				return readPages(ctx, req)
			})})
		id := s.upload("a", pages("word", 3)).ID
		first := receive(t, reading)
		check(t, s.maintenance.rescue(t.Context(), -time.Hour))
		defer close(receive(t, reading))
		close(first)
		eventually(t, "it ends", func() bool {
			check(t, s.maintenance.failStalled(t.Context()))
			return s.get(id).Status.Ended()
		})
		s.processed(id)
	})
}

func TestWorkerOvertakenWhileSavingKeepsTheJob(t *testing.T) {
	t.Parallel()
	s := open(t, storetest.SQLite(t), Config{Workers: noWorkers})
	job := extractJob{run: run{Document: s.upload("a", "a").ID, Run: 1}}
	saveSlice := func(turn *int) error {
		_, err := s.pipeline.update(t.Context(), job.run, func(tx *store.Tx) error {
			if err := job.claim(tx, turn); err != nil {
				return err
			}
			return tx.AddChunk(0, document.Chunk{Content: "word"}, "word")
		})
		return err
	}
	var first, second int
	check(t, saveSlice(&first))
	check(t, saveSlice(&second))
	if err := saveSlice(&first); !queue.Snoozed(err) {
		t.Errorf("got %v, want the job put off", err)
	}
}

func TestDatabaseOutageFailsNoDocument(t *testing.T) {
	t.Parallel()
	db, calls := storetest.Postgres(t), newTurnstile()
	mock := newEndpoint(t, 8, calls.intercept)
	var refreshes atomic.Int32
	timing := quick()
	timing.backoff = 50 * time.Millisecond
	s := open(t, db, Config{LoadEmbedder: mock.load, timing: timing, OnChange: func(c Change) {
		if c.All {
			refreshes.Add(1)
		}
	}})
	id := s.upload("a", pages("word", 2*batchSize)).ID
	receive(t, calls.arrived)

	restore := db.CutOff(t)
	before := refreshes.Load()
	close(calls.pass)
	for range 20 { // more than there are connections, each of which finds out for itself
		wantRefusal(t, s.Ready(t.Context()), document.Unavailable)
		_, err := s.tryUpload("b", "b", "")
		wantRefusal(t, err, document.Unavailable)
		_, err = s.Search(t.Context(), search.Query{Text: "word1", TopK: 1})
		wantRefusal(t, err, document.Unavailable)
	}
	restore()

	s.processed(id)
	mock.wantEachOnce(t, 2*batchSize)
	eventually(t, "caches are told to refresh", func() bool { return refreshes.Load() > before })
}

func TestFileStoreOutageFailsNoDocument(t *testing.T) {
	t.Parallel()
	bucket, err := url.Parse(storetest.S3(t))
	check(t, err)
	query := bucket.Query()
	server, err := url.Parse(query.Get("endpoint"))
	check(t, err)
	var down atomic.Bool
	var refused atomic.Int32
	forward := httputil.NewSingleHostReverseProxy(server)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			refused.Add(1)
			w.WriteHeader(http.StatusForbidden) // which the client does not retry, as it would a 503
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	query.Set("endpoint", proxy.URL)
	bucket.RawQuery = query.Encode()

	db := storetest.SQLite(t)
	s := open(t, db, Config{Workers: noWorkers, BlobURL: bucket.String()})
	var ids []string
	for i := range 2 {
		ids = append(ids, s.upload("a", fmt.Sprint("text", i)).ID)
	}
	down.Store(true)
	wantRefusal(t, s.Ready(t.Context()), document.Unavailable)
	_, err = s.tryUpload("c", "c", "")
	wantRefusal(t, err, document.Unavailable)
	check(t, s.Delete(t.Context(), ids[1]))
	s.close()

	s = open(t, db, Config{BlobURL: bucket.String()})
	s.waitingOn(ids[0], "file store")
	refused.Store(0)
	eventually(t, "it has been refused more often than it has tries", func() bool { return refused.Load() > extractTries })
	down.Store(false)
	s.processed(ids[0])

	check(t, s.maintenance.clear(t.Context()))
	if _, err := s.files.Open(t.Context(), ids[1]); err == nil {
		t.Error("the file that was deleted during the outage is still stored")
	}
}
