package ingest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

// hangOn returns an endpoint that never answers request number n, and says when that has come.
func hangOn(t *testing.T, n int) (*endpoint, <-chan []string) {
	calls := newTurnstile()
	return newEndpoint(t, 8, func(w http.ResponseWriter, r *http.Request, i int, texts []string) bool {
		return i == n && calls.intercept(w, r, i, texts)
	}), calls.arrived
}

func TestWorkResumesAfterACrash(t *testing.T) {
	t.Parallel()
	mock, hanging := hangOn(t, 4)
	config := Config{LoadEmbedder: mock.load}
	s := open(t, storetest.SQLite(t), config)
	large := s.upload("large", pages("large", 5*batchSize))
	receive(t, hanging)
	var waiting []string
	for i := range 3 {
		waiting = append(waiting, s.upload("small", fmt.Sprint("small", i)).ID)
	}
	before, image := s.get(large.ID), s.crashImage()
	check(t, os.WriteFile(filepath.Join(image.Dir, "files", "incoming", "bide-spool-half"), nil, 0o600))

	s = open(t, image, config)
	if after := s.get(large.ID); after.Progress < before.Progress || after.Attempt != 2 {
		t.Errorf("before the crash: %+v\nafter it: %+v", before, after)
	}
	if doc := s.processed(large.ID); doc.ChunkCount != 5*batchSize {
		t.Errorf("%d chunks", doc.ChunkCount)
	}
	for _, id := range waiting {
		s.processed(id)
	}
	mock.wantEachOnce(t, 5*batchSize+3)
	if s.storedFiles() != 4 {
		t.Errorf("%d files for 4 documents", s.storedFiles())
	}
}

func TestShutdownCostsNoAttempt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		mock, hanging := hangOn(t, 2)
		s := open(t, db, Config{LoadEmbedder: mock.load})
		id := s.upload("a", pages("word", 2*batchSize)).ID
		receive(t, hanging)
		s.close()
		if doc := open(t, db, Config{LoadEmbedder: mock.load}).processed(id); doc.Attempt != 1 {
			t.Errorf("attempt %d", doc.Attempt)
		}
		mock.wantEachOnce(t, 2*batchSize)
	})
}

func TestFileThatKillsItsReaderFails(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		var tries atomic.Int32
		s := open(t, db, Config{
			Extractor: extractorFunc(func(ctx context.Context, req extract.Request) (extract.Result, error) {
				if req.Filename == "poison" && req.FirstPage > 0 {
					tries.Add(1)
					return extract.Result{}, errors.New("signal: killed")
				}
				return readPages(ctx, req)
			})})
		poison, good := s.upload("poison", pages("poison", pagesPerJob+1)), s.upload("good", "good")
		s.processed(good.ID)
		if doc := s.failed(poison.ID, document.Crashed); tries.Load() != extractTries || doc.Attempt < extractTries {
			t.Errorf("%d tries, shown as attempt %d", tries.Load(), doc.Attempt)
		}
		if len(s.find("poison1", 0)) > 0 {
			t.Error("part of a failed document is found")
		}
	})
}

func TestAKilledServerBlamesNoFile(t *testing.T) {
	t.Parallel()
	reading := make(chan struct{}, 1)
	config := Config{Extractor: extractorFunc(func(ctx context.Context, _ extract.Request) (extract.Result, error) {
		reading <- struct{}{}
		<-ctx.Done()
		return extract.Result{}, ctx.Err()
	})}
	s := open(t, storetest.SQLite(t), config)
	id := s.upload("healthy", "healthy").ID
	for range extractTries - 1 {
		receive(t, reading)
		image := s.crashImage()
		s.close()
		s = open(t, image, config)
	}
	receive(t, reading)
	image := s.crashImage()
	s.close()
	open(t, image, Config{}).processed(id)
}

func TestDocumentWithNoJobIsFailed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s := open(t, db, Config{Workers: noWorkers})
		waiting := s.upload("a", "a")
		_, err := s.store.Add(t.Context(), "lost", document.DefaultCollection, "sha", 1, func(tx *store.Tx) error {
			tx.Status = document.Processing
			_, err := tx.JoinQueue(document.EventAdded)
			return err
		})
		check(t, err)
		check(t, s.maintenance.sweep(t.Context()))
		s.failed("lost", document.Crashed)
		if doc := s.get(waiting.ID); doc.Status != document.Uploaded {
			t.Errorf("one that only waits its turn: %+v", doc)
		}
	})
}

func TestDocumentsAreStuckWhenNoWorkAdvances(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s := open(t, db, Config{Workers: noWorkers})
		wantStuck := func(want int) {
			t.Helper()
			if f, err := s.Figures(t.Context()); err != nil || f.Stuck != want || len(f.SomeStuck) != want {
				t.Fatalf("want %d stuck: %+v, %v", want, f, err)
			}
		}
		old, fresh := s.upload("old", "old").ID, s.upload("fresh", "fresh").ID
		wantStuck(0)
		s.pipeline.note(t.Context(), old, func(rec *store.Record) { rec.UpdatedAt = rec.UpdatedAt.Add(-time.Hour) })
		wantStuck(1)
		s.pipeline.note(t.Context(), fresh, func(rec *store.Record) { rec.Status = document.Processing })
		wantStuck(0) // it only waits its turn
	})
}

func TestMissingFileIsWaitedForAndThenFails(t *testing.T) {
	t.Parallel()
	db := storetest.SQLite(t)
	s := open(t, db, Config{Workers: noWorkers})
	id := s.upload("a", "a").ID
	check(t, s.files.Delete(t.Context(), id))
	_, _, err := s.File(t.Context(), id)
	wantRefusal(t, err, document.NotFound)
	s.close()

	timing := quick()
	timing.stall = 50 * time.Millisecond
	doc := open(t, db, Config{timing: timing}).failed(id, document.Crashed)
	if !strings.Contains(doc.ErrorMessage, "missing") {
		t.Error(doc.ErrorMessage)
	}
}

func TestBackupUnderLoadRestoresWhole(t *testing.T) {
	t.Parallel()
	s := open(t, storetest.SQLite(t), Config{})
	cursor := s.cursor()
	kept := s.processed(s.upload("kept", "kept").ID)
	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		for i := 0; ; i++ {
			doc, err := s.tryUpload("passing", fmt.Sprint("passing", i), "")
			if err == nil && i%3 > 0 {
				err = s.Delete(t.Context(), doc.ID)
			}
			select {
			case <-stop:
			default:
				if err == nil && i < 30 {
					continue
				}
			}
			stopped <- err
			return
		}
	}()
	image := s.crashImage()
	close(stop)
	check(t, <-stopped)
	if _, err := Backup(t.Context(), s.config, image.Dir); err == nil {
		t.Error("a backup went over another")
	}

	restored := open(t, image, Config{})
	docs, err := restored.Documents(t.Context(), Filter{})
	check(t, err)
	for _, doc := range docs {
		restored.processed(doc.ID)
	}
	if hits := restored.find("kept", 0); len(hits) != 1 || restored.storedFiles() != len(docs) {
		t.Errorf("%d hits, and %d files for %d documents", len(hits), restored.storedFiles(), len(docs))
	}
	_, err = restored.Feed(t.Context(), cursor)
	wantRefusal(t, err, document.CursorGone)

	check(t, s.files.Delete(t.Context(), kept.ID))
	done, err := Backup(t.Context(), s.config, filepath.Join(t.TempDir(), "backup"))
	if err != nil || len(done.Missing) != 1 || done.Missing[0].ID != kept.ID {
		t.Errorf("with a file missing: %+v, %v", done, err)
	}
}

func TestABackupThatFailsLeavesNothing(t *testing.T) {
	t.Parallel()
	s := open(t, storetest.SQLite(t), Config{Workers: noWorkers})
	s.upload("a", "a")
	s.upload("b", "b")
	dest := filepath.Join(t.TempDir(), "backup")
	_, err := Backup(t.Context(), Config{DataDir: s.config.DataDir, BlobURL: t.TempDir()}, dest)
	if left, _ := os.ReadDir(filepath.Dir(dest)); err == nil || len(left) > 0 {
		t.Errorf("with the wrong file store: the error %v, and %v left behind", err, left)
	}
}
