package queue

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

type job struct {
	Document string `json:"document"`
}

func (job) Kind() string         { return "test" }
func (job) Priority() int        { return 1 }
func (j job) DocumentID() string { return j.Document }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a queue that never polls, so its workers must be woken.
func open(t *testing.T, db storetest.Database) (*Queue, *store.Store) {
	backend := must(db.Backend(t.Context()))
	q := must(New(backend, Config{Poll: time.Hour, Logger: slog.New(slog.DiscardHandler)}))
	s := must(store.New(t.Context(), backend, q.Changed))
	t.Cleanup(func() {
		_ = q.Stop(t.Context()) // which has ended
		s.Close()
	})
	return q, s
}

// A started job runs until its context ends.
type started struct {
	job
	try int
	ctx context.Context
}

func startWorkers(t *testing.T, q *Queue) <-chan started {
	jobs := make(chan started, 10)
	Handle(q, 2, func(ctx context.Context, j job, try int) error {
		jobs <- started{j, try, ctx}
		<-ctx.Done()
		return ctx.Err()
	})
	check(t, q.Start(context.WithoutCancel(t.Context())))
	return jobs
}

func TestDocumentJobAndEventCommitTogether(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		ctx := t.Context()
		q, s := open(t, db)
		start := must(s.Feed(ctx, "", 10)).Cursor
		add := func(id string, outcome error) error {
			_, err := s.Add(ctx, id, "default", id, 1, func(tx *store.Tx) error {
				return errors.Join(q.Add(tx, job{id}), tx.Announce(document.EventAdded), outcome)
			})
			return err
		}
		refused := errors.New("refused")
		if err := add("a", refused); !errors.Is(err, refused) {
			t.Fatal(err)
		}
		check(t, add("b", nil))

		if busy := must(q.Documents(ctx)); !maps.Equal(busy, map[string]bool{"b": true}) {
			t.Errorf("with a job: %v, want only b", busy)
		}
		if page := must(s.Feed(ctx, start, 10)); len(page.Events) != 1 {
			t.Errorf("events: %+v", page.Events)
		}
	})
}

func TestOnlyJobsThatAreNotRenewedAreRescued(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		ctx := t.Context()
		q, s := open(t, db)
		check(t, s.Transact(ctx, func(tx *store.Tx) error { return q.Add(tx, job{"alive"}, job{"dead"}) }))
		must(q.backend.Writer().Exec(`UPDATE river_job SET state = 'running', attempt = 1,
			attempted_at = ` + q.backend.Ago(time.Hour)))
		_, done := q.running.add(ctx, 1, "alive")
		defer done()
		check(t, q.Renew(ctx))
		if rescued := must(q.Rescue(ctx, 30*time.Minute)); !slices.Equal(rescued, []string{"dead"}) {
			t.Errorf("rescued %v", rescued)
		}
	})
}

func TestACommitWakesAWorkerAndAnInterruptionCostsNoTry(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		q, s := open(t, db)
		jobs := startWorkers(t, q)
		check(t, s.Transact(t.Context(), func(tx *store.Tx) error { return q.Add(tx, job{"a"}, job{"b"}) }))
		first, second := <-jobs, <-jobs

		q.Changed(store.Change{Stopped: []string{first.Document}})
		if first.ctx.Err() == nil || second.ctx.Err() != nil {
			t.Fatalf("the stopped job has the error %v, and the other %v", first.ctx.Err(), second.ctx.Err())
		}
		for len(jobs) == 0 {
			q.Changed(store.Change{Queues: []string{"test"}})
			time.Sleep(10 * time.Millisecond)
		}
		if again := <-jobs; again.job != first.job || again.try != 1 {
			t.Errorf("next came try %d of %v", again.try, again.job)
		}
	})
}
