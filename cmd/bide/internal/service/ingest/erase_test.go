package ingest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

func TestACollectionVanishesAtOnceAndIsClearedLater(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s := open(t, db, Config{})
		collection, err := s.CreateCollection(t.Context(), document.Collection{Name: "large"})
		check(t, err)
		var docs []document.Document
		for i := range 3 {
			doc, err := s.tryUpload("a", fmt.Sprint("word ", i), collection.ID)
			check(t, err)
			docs = append(docs, s.processed(doc.ID))
		}
		kept := s.processed(s.upload("kept", "word kept").ID)

		check(t, s.store.DeleteCollection(t.Context(), collection.ID)) // and the caller hangs up
		s.wantListed(kept)
		s.wantTexts("word", "word kept")

		s.maintenance.deleted.raise()
		for _, doc := range docs {
			eventually(t, "its chunks are gone", func() bool {
				text, err := s.store.Text(t.Context(), store.Reading{Document: doc.ID, Number: 1})
				return err == nil && len(text) == 0
			})
		}
		if s.storedFiles() != 1 {
			t.Errorf("%d files for one document", s.storedFiles())
		}
	})
}

func TestAnAnswerGoesWithADocumentThatItCites(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s := open(t, db, Config{Workers: noWorkers})
		gone, kept := s.upload("gone", "gone").ID, s.upload("kept", "kept").ID
		for _, id := range []string{gone, kept} {
			check(t, s.SaveAnswer(t.Context(), id, fmt.Appendf(nil, `{"citations":[{"document_id":%q}]}`, id)))
		}
		check(t, s.Delete(t.Context(), gone))
		_, _, err := s.Answer(t.Context(), gone)
		wantRefusal(t, err, document.NotFound)

		check(t, s.store.Erase(t.Context()))
		check(t, s.store.Transact(t.Context(), func(tx *store.Tx) error {
			ctx, db := tx.SQL()
			if left, err := store.QueryColumn[string](ctx, db, `SELECT id FROM answers`); len(left) != 1 || left[0] != kept {
				t.Errorf("the stored answers are %v, %v", left, err)
			}
			return nil
		}))
	})
}

func TestAnUploadThatNeverBecameADocumentIsRemoved(t *testing.T) {
	t.Parallel()
	s := open(t, storetest.SQLite(t), Config{Workers: noWorkers})
	for file, due := range map[string]time.Duration{"abandoned": -time.Minute, "arriving": time.Minute} {
		check(t, s.store.AddOrphan(t.Context(), file, time.Now().Add(due)))
		check(t, os.WriteFile(filepath.Join(s.config.DataDir, "files", file), nil, 0o600))
	}
	check(t, s.maintenance.clear(t.Context()))
	left, err := s.store.Orphans(t.Context(), time.Now().Add(time.Hour))
	if _, missing := s.files.Open(t.Context(), "abandoned"); err != nil || len(left) != 1 || !errors.Is(missing, fs.ErrNotExist) || s.storedFiles() != 1 {
		t.Errorf("%d files are left, and %v are listed: %v", s.storedFiles(), left, err)
	}
}
