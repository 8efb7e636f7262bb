package ingest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

func TestSameBytesAreOneDocument(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s := open(t, db, Config{})
		var (
			uploads   sync.WaitGroup
			originals atomic.Int32
		)
		for range 10 {
			uploads.Go(func() {
				if doc, err := s.tryUpload("a.txt", "same", ""); err != nil {
					t.Error(err)
				} else if !doc.Duplicate {
					originals.Add(1)
				}
			})
		}
		uploads.Wait()
		if originals.Load() != 1 || s.storedFiles() != 1 {
			t.Errorf("%d originals and %d files, want one of each", originals.Load(), s.storedFiles())
		}

		other, err := s.CreateCollection(t.Context(), document.Collection{Name: "other"})
		check(t, err)
		elsewhere, err := s.tryUpload("a.txt", "same", other.ID)
		check(t, err)
		if elsewhere.Duplicate || s.upload("a.txt", "different").Duplicate {
			t.Error("other bytes, or the same in another collection, were called a duplicate")
		}

		blank := s.failed(s.upload("blank.txt", " ").ID, document.Empty)
		for attempt := 2; attempt <= 4; attempt++ {
			again := s.upload("renamed.txt", " ")
			if again.ID != blank.ID || !again.Duplicate || again.Attempt != attempt || again.ErrorCode != "" ||
				again.Filename != "renamed.txt" {
				t.Errorf("a failed file, sent again: %+v", again)
			}
			s.failed(blank.ID, document.Empty)
		}
		if s.storedFiles() != 4 {
			t.Errorf("%d files for 4 documents", s.storedFiles())
		}

		check(t, s.DeleteCollection(t.Context(), other.ID))
		_, err = s.Document(t.Context(), elsewhere.ID)
		wantRefusal(t, err, document.NotFound)
	})
}

func TestDeleteAtAnyStageLeavesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		content := pages("marker", 2*batchSize)
		wantNothing := func(s *service, alphas ...float64) {
			t.Helper()
			for _, alpha := range alphas {
				if hits := s.find("marker1", alpha); len(hits) > 0 {
					t.Errorf("with alpha %v, still found: %+v", alpha, hits[0])
				}
			}
			if s.storedFiles() != 0 {
				t.Error("the file is still stored")
			}
		}
		s := open(t, db, Config{Workers: noWorkers})
		start := s.cursor()
		queued := s.upload("a", content)
		check(t, s.Delete(t.Context(), queued.ID))
		wantRefusal(t, s.Delete(t.Context(), queued.ID), document.NotFound)
		s.close()

		calls := newTurnstile()
		config := Config{LoadEmbedder: newEndpoint(t, 8, calls.intercept).load}
		s = open(t, db, config)
		embedding := s.upload("a", content)
		calls.admit(t, 1)
		receive(t, calls.arrived)
		check(t, s.Delete(t.Context(), embedding.ID))
		receive(t, calls.gaveUp) // the call in flight is dropped
		close(calls.pass)
		wantNothing(s, 0, 0.5, 1)

		done := s.processed(s.upload("a", content).ID)
		if len(s.find("marker1", 1)) != 2*batchSize {
			t.Error("the new upload has not all its vectors")
		}
		check(t, s.Delete(t.Context(), done.ID))
		wantNothing(s, 0, 0.5, 1)
		s.close()

		s = open(t, db, config)
		wantNothing(s, 0.5)
		want := map[string]string{
			queued.ID: "added deleted", embedding.ID: "added deleted", done.ID: "added processed deleted"}
		if got := s.events(start); !reflect.DeepEqual(got, want) {
			t.Errorf("events: %v, want %v", got, want)
		}
	})
}

func TestCancelAndRetry(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		calls := newTurnstile()
		s := open(t, db, Config{LoadEmbedder: newEndpoint(t, 8, calls.intercept).load})
		start := s.cursor()
		id := s.upload("a", pages("marker", 3*batchSize)).ID
		receive(t, calls.arrived)
		if doc, err := s.Retry(t.Context(), id, false); err != nil || doc.Attempt != 1 {
			t.Errorf("retry of a running document: %+v, %v", doc, err)
		}
		for range 2 {
			_, err := s.Cancel(t.Context(), id)
			check(t, err)
		}
		s.failed(id, document.Canceled)
		receive(t, calls.gaveUp)
		if len(s.find("marker1", 0)) > 0 {
			t.Error("a canceled document is found")
		}
		if f, err := s.Figures(t.Context()); err != nil || f.Failed != 1 || f.Faulty != 0 || len(f.SomeFaulty) != 0 {
			t.Errorf("the figures take it for a fault: %+v, %v", f, err)
		}

		close(calls.pass)
		_, err := s.Retry(t.Context(), id, false)
		check(t, err)
		if doc := s.processed(id); doc.Attempt != 2 || doc.ChunkCount != 3*batchSize || doc.ErrorMessage != "" {
			t.Errorf("after the retry: %+v", doc)
		}
		_, err = s.Cancel(t.Context(), id)
		wantRefusal(t, err, document.Conflict)
		_, err = s.Retry(t.Context(), id, false)
		wantRefusal(t, err, document.Conflict)
		if got := s.events(start)[id]; got != "added failed retried processed" {
			t.Errorf("events: %s", got)
		}
	})
}

func TestRefusedUploadsLeaveNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s := open(t, db, Config{Workers: noWorkers, MaxUpload: 10, MaxQueue: 2})
		start := s.cursor()
		first := s.upload("a", "ten bytes.")
		s.upload("b\x00\xff", "b")

		_, err := s.tryUpload("c", "c", "")
		if r, ok := errors.AsType[*document.Refusal](err); !ok || r.Reason != document.QueueFull || r.RetryAfter <= 0 {
			t.Errorf("into a full queue: %#v", err)
		}
		if !s.upload("a", "ten bytes.").Duplicate {
			t.Error("a full queue kept a duplicate from being recognized")
		}
		_, err = s.tryUpload("d", "eleven byte", "")
		wantRefusal(t, err, document.Oversize)
		_, err = s.tryUpload("e", "e", "no\x00where")
		wantRefusal(t, err, document.NotFound)
		_, err = s.Spool("f", io.MultiReader(strings.NewReader("f"), iotest.ErrReader(io.ErrUnexpectedEOF)))
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("a broken upload: %v", err)
		}
		_, err = s.Spool("g", iotest.ErrReader(&os.PathError{Op: "write", Err: syscall.ENOSPC}))
		wantRefusal(t, err, document.DiskFull)
		if s.storedFiles() != 2 || len(s.events(start)) != 2 {
			t.Errorf("%d files and the events %v, want two of each", s.storedFiles(), s.events(start))
		}

		_, err = s.Cancel(t.Context(), first.ID)
		check(t, err)
		s.upload("c", "c")
	})
}

func TestPositionsChangeOnlyWhenTheQueueMoves(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		calls := newTurnstile()
		var told sync.Map
		s := open(t, db, Config{LoadEmbedder: newEndpoint(t, 8, calls.intercept).load, OnChange: func(c Change) {
			for _, id := range c.IDs {
				told.Store(id, nil)
			}
		}})
		var ids []string
		for i := range 4 {
			ids = append(ids, s.upload("a", fmt.Sprint("text", i)).ID)
			s.await(ids[i], "it is read", func(d document.Document) bool { return d.Stage == document.Embedding })
		}
		receive(t, calls.arrived)
		settle := func() {
			_, _, err := s.positions.recount(t.Context())
			check(t, err)
		}
		settle()
		third, last := s.get(ids[2]), s.get(ids[3])
		if third.QueuePosition != 2 || last.QueuePosition != 3 || !last.ExpectedAt.After(*third.ExpectedAt) {
			t.Fatalf("behind one that is running and one that is next:\n%+v\n%+v", third, last)
		}

		s.upload("a", "a newcomer")
		settle()
		if again := s.get(ids[3]); !reflect.DeepEqual(again, last) {
			t.Errorf("nothing ahead advanced, but\n%+v became\n%+v", last, again)
		}

		told.Clear()
		_, err := s.Cancel(t.Context(), ids[2])
		check(t, err)
		eventually(t, "the last one is known to have moved up", func() bool {
			_, ok := told.Load(ids[3])
			return ok && s.get(ids[3]).QueuePosition == 2
		})
	})
}

func TestFeedGivesThePositionsOfWaitingDocuments(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s := open(t, db, Config{Workers: noWorkers})
		start := s.cursor()
		canceled, deleted := s.upload("a", "canceled"), s.upload("b", "deleted")
		s.upload("c", "first")
		s.upload("d", "second")
		_, err := s.Cancel(t.Context(), canceled.ID)
		check(t, err)
		check(t, s.Delete(t.Context(), deleted.ID))

		eventually(t, "the feed has the present positions", func() bool {
			page, err := s.Feed(t.Context(), start)
			check(t, err)
			var positions []int
			for _, e := range page.Events {
				positions = append(positions, e.Document.QueuePosition)
			}
			return slices.Equal(positions, []int{0, 0, 1, 2, 0, 0}) &&
				page.Events[3].Document.ExpectedAt.After(*page.Events[2].Document.ExpectedAt)
		})
	})
}
