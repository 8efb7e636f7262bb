package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/sqlite"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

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

func wantRefusal(t *testing.T, err error, reason document.Reason) {
	t.Helper()
	if !document.Refused(err, reason) {
		t.Errorf("got the error %v, want a refusal for %s", err, reason)
	}
}

// add stores a document that is under way, and announces it after running fn.
func add(t *testing.T, s *store.Store, collection, id string, fn func(*store.Tx) error) error {
	_, err := s.Add(t.Context(), id, collection, id, 1, func(tx *store.Tx) error {
		tx.Status = document.Processing
		if err := fn(tx); err != nil {
			return err
		}
		return tx.Announce(document.EventAdded)
	})
	return err
}

func nothing(*store.Tx) error { return nil }

func TestFeedCursors(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		ctx, s := t.Context(), db.Open(t, nil)
		start := must(s.Feed(ctx, "", 2)).Cursor
		for _, id := range []string{"a", "b", "c"} {
			check(t, add(t, s, "default", id, nothing))
		}
		first := must(s.Feed(ctx, start, 2))
		second := must(s.Feed(ctx, first.Cursor, 2))
		last := must(s.Feed(ctx, second.Cursor, 2))
		if len(first.Events) != 2 || !first.More || second.Events[0].Document.ID != "c" || second.More ||
			last.Events == nil || len(last.Events) > 0 || last.Cursor != must(s.Feed(ctx, "", 2)).Cursor {
			t.Errorf("pages:\n%+v\n%+v\n%+v", first, second, last)
		}

		check(t, s.PruneFeed(ctx, 1))
		must(s.Feed(ctx, first.Cursor, 2)) // nothing that it has yet to see was pruned
		for _, cursor := range []string{start, last.Cursor + "0", "00000000-1", "3", "\x00"} {
			_, err := s.Feed(ctx, cursor, 2)
			wantRefusal(t, err, document.CursorGone)
		}
	})
}

func TestFeedSkipsNothingWhileWritersRace(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		const n = 24
		ctx, s := t.Context(), db.Open(t, nil)
		cursor := must(s.Feed(ctx, "", 1)).Cursor
		for i := range n {
			check(t, add(t, s, "default", fmt.Sprint(i), nothing))
		}
		var writers sync.WaitGroup
		defer writers.Wait()
		for i := range n {
			writers.Go(func() {
				must(s.Update(ctx, fmt.Sprint(i), func(tx *store.Tx) error {
					// Given the chance, those who announce later would commit first.
					defer time.Sleep(time.Duration(i%3) * 5 * time.Millisecond)
					return tx.Announce(document.EventProcessed)
				}))
			})
		}
		seen := map[string]bool{}
		for len(seen) < 2*n && !t.Failed() {
			page := must(s.Feed(ctx, cursor, 5)) // a gap would be an error
			for _, e := range page.Events {
				key := fmt.Sprint(e.Kind, e.Document.ID)
				if seen[key] {
					t.Errorf("saw %s twice", key)
				}
				seen[key] = true
			}
			cursor = page.Cursor
			time.Sleep(time.Millisecond)
		}
	})
}

func TestCollections(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		ctx, s := t.Context(), db.Open(t, nil)
		made := must(s.CreateCollection(ctx, document.Collection{Name: "Ärger'; --"}))
		_, err := s.CreateCollection(ctx, made)
		wantRefusal(t, err, document.Conflict)
		check(t, add(t, s, made.ID, "running", nothing))
		check(t, add(t, s, made.ID, "done", func(tx *store.Tx) error { tx.Status = document.Processed; return nil }))

		made.DocumentCount = 1
		if all := must(s.Collections(ctx)); len(all) != 2 || all[0] != made || all[1].ID != "default" {
			t.Errorf("got %+v, want %+v and the default", all, made)
		}
		check(t, s.DeleteCollection(ctx, made.ID))
		_, err = s.List(ctx, store.Filter{Collection: made.ID})
		wantRefusal(t, err, document.NotFound)
		_, err = s.Get(ctx, "done")
		wantRefusal(t, err, document.NotFound)
		wantRefusal(t, s.DeleteCollection(ctx, "default"), document.Conflict)
	})
}

func TestAnswersAndTimingsArePruned(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		ctx, s := t.Context(), db.Open(t, nil)
		check(t, errors.Join(s.SaveAnswer(ctx, "a", []byte(`{"text":"old"}`)), s.SaveAnswer(ctx, "a", []byte(`{"text":"new"}`))))
		check(t, s.PruneAnswers(ctx, time.Now().Add(-time.Hour)))
		if body, _, err := s.Answer(ctx, "a"); string(body) != `{"text":"new"}` {
			t.Errorf("got %s, %v", body, err)
		}
		check(t, s.PruneAnswers(ctx, time.Now().Add(time.Hour)))
		_, _, err := s.Answer(ctx, "a")
		wantRefusal(t, err, document.NotFound)

		for i := range 3 {
			check(t, add(t, s, "default", fmt.Sprint(i), func(tx *store.Tx) error {
				return tx.AddTiming(document.Timing{Pages: i, Total: time.Hour, FinishedAt: time.Unix(int64(i), 0)})
			}))
		}
		check(t, s.PruneTimings(ctx, 2))
		if kept := must(s.Timings(ctx, 9)); len(kept) != 2 || kept[0].Pages != 2 || kept[0].Total != time.Hour {
			t.Errorf("kept %+v", kept)
		}
	})
}

func TestNewerDatabaseIsRefusedUntouched(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		backend := must(db.Backend(t.Context()))
		must(backend.Writer().Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES ($1, TRUE)`,
			store.Format+1))
		check(t, backend.Close())
		file := filepath.Join(db.Dir, sqlite.Filename)
		before, _ := os.ReadFile(file) // SQLite's only

		if _, err := db.Backend(t.Context()); err == nil || !strings.Contains(err.Error(), "newer release") {
			t.Errorf("got the error %v", err)
		}
		if after, _ := os.ReadFile(file); !bytes.Equal(before, after) {
			t.Error("the database was changed")
		}
	})
}

// A release of River with a new migration changes the stored data, so Format must rise with it.
func TestQueueSchemaIsThatOfTheFormat(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		backend := must(db.Backend(t.Context()))
		defer backend.Close()
		var version int
		check(t, backend.Reader().QueryRow(`SELECT max(version) FROM river_migration`).Scan(&version))
		if want := map[int]int{1: 8, 2: 8}[store.Format]; version != want {
			t.Errorf("River's schema has version %d, and format %d has %d", version, store.Format, want)
		}
	})
}

func TestFolderIsLocked(t *testing.T) {
	t.Parallel()
	db := storetest.Database{Dir: filepath.Join(t.TempDir(), "odd ?name #50%")}
	first := must(db.Backend(t.Context()))
	if _, err := db.Backend(t.Context()); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second opening: %v", err)
	}
	check(t, first.Close())
	must(os.Stat(filepath.Join(db.Dir, sqlite.Filename)))
	db.Open(t, nil)
}

func TestFullDiskIsRefusedAndHarmsNothing(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	backend := must(storetest.SQLite(t).Backend(ctx))
	s := must(store.New(ctx, backend, func(store.Change) {}))
	defer s.Close()
	check(t, add(t, s, "default", "stored", nothing))
	large := func(tx *store.Tx) error {
		return tx.AddChunk(0, document.Chunk{Content: strings.Repeat("x", 100_000)}, "x")
	}

	must(backend.Writer().Exec(`PRAGMA max_page_count = 1`)) // which SQLite raises to the present size
	wantRefusal(t, add(t, s, "default", "large", large), document.DiskFull)
	if all := must(s.List(ctx, store.Filter{})); len(all) != 1 {
		t.Errorf("%d documents", len(all))
	}
	must(backend.Writer().Exec(`PRAGMA max_page_count = 1000000`))
	check(t, add(t, s, "default", "large", large))
}

func TestReplicasStartTogetherAndHearEachOther(t *testing.T) {
	t.Parallel()
	db := storetest.Postgres(t)
	backends := make([]store.Backend, 4)
	var starts sync.WaitGroup
	for i := range backends {
		starts.Go(func() { backends[i] = must(db.Backend(t.Context())) })
	}
	starts.Wait()
	heard := make(chan store.Change, 100)
	listener := must(store.New(t.Context(), backends[0], func(c store.Change) { heard <- c }))
	writer := must(store.New(t.Context(), backends[1], func(store.Change) {}))
	defer func() {
		check(t, errors.Join(listener.Close(), writer.Close(), backends[2].Close(), backends[3].Close()))
	}()

	if c := <-heard; !c.All {
		t.Errorf("on connecting: %+v", c)
	}
	cursor := must(writer.Feed(t.Context(), "", 1)).Cursor
	check(t, add(t, writer, "default", "a", nothing))
	if c := <-heard; !slices.Equal(c.Documents, []string{"a"}) || !c.Feed {
		t.Errorf("after an upload: %+v", c)
	}
	if page := must(listener.Feed(t.Context(), cursor, 1)); len(page.Events) != 1 {
		t.Errorf("with another replica's cursor: %+v", page)
	}
	db.CutOff(t)()
	if c := <-heard; !c.All {
		t.Errorf("after a lost connection: %+v", c)
	}
}

// A syncCounter counts the flushes that would make commits survive a power cut.
type syncCounter struct {
	store.Backend
	syncs int
}

func (c *syncCounter) Sync() error {
	c.syncs++
	return c.Backend.Sync()
}

func TestWhatAClientIsToldIsOnTheDisk(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	backend := &syncCounter{Backend: must(storetest.SQLite(t).Backend(ctx))}
	s := must(store.New(ctx, backend, func(store.Change) {}))
	defer s.Close()
	var collection string
	for i, step := range []func(){
		func() { collection = must(s.CreateCollection(ctx, document.Collection{Name: "c"})).ID },
		func() { check(t, add(t, s, collection, "a", nothing)) },
		func() {
			must(s.Update(ctx, "a", func(tx *store.Tx) error { return tx.Announce(document.EventFailed) }))
		},
		func() { must(s.Delete(ctx, "a")) },
		func() { check(t, s.DeleteCollection(ctx, collection)) },
	} {
		if step(); backend.syncs != i+1 {
			t.Fatalf("%d flushes after %d changes", backend.syncs, i+1)
		}
	}
}

func TestAPoolerInTransactionModeIsRefusedByName(t *testing.T) {
	t.Parallel()
	for mode, refused := range map[string]bool{"session": false, "transaction": true} {
		backend, err := storetest.Postgres(t).BehindPgBouncer(t, mode).Backend(t.Context())
		if err == nil {
			backend.Close()
		}
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "session mode") {
			t.Errorf("in %s mode: %v", mode, err)
		}
	}
}
