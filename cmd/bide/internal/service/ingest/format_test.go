package ingest

import (
	"archive/zip"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

// The archive is a data folder that the first release left after kill -9. It must open for ever, so
// never make it anew: a later format gets an archive of its own.
func TestOpensFormat1(t *testing.T) {
	t.Parallel()
	archive, err := zip.OpenReader("testdata/format-1.zip")
	check(t, err)
	defer archive.Close()
	db := storetest.Database{Dir: t.TempDir()}
	check(t, os.CopyFS(db.Dir, archive))

	mock := newEndpoint(t, 8, nil)
	s := open(t, db, Config{LoadEmbedder: mock.loadAs("format-test")})
	docs, err := s.Documents(t.Context(), Filter{})
	check(t, err)
	id := map[string]string{}
	for _, doc := range docs {
		id[doc.Filename] = doc.ID
	}
	s.failed(id["blank.txt"], document.Empty)
	for _, name := range []string{"done.txt", "embedding.txt", "reading.txt"} {
		if doc := s.processed(id[name]); !noWarnings(doc) {
			t.Errorf("%s: %q", name, doc.Warnings)
		}
	}
	mock.wantEachOnce(t, 2) // and nothing of the one that was done

	for query, alpha := range map[string]float64{"车区": 0, "CAFE tide": 0, "Tides by the café": 1} {
		if hits := s.find(query, alpha); len(hits) == 0 || hits[0].DocumentID != id["done.txt"] {
			t.Errorf("%q finds %+v", query, hits)
		}
	}
	file, doc, err := s.File(t.Context(), id["done.txt"])
	check(t, err)
	defer file.Close()
	content, _ := io.ReadAll(file)
	collection, err := s.Collection(t.Context(), doc.CollectionID)
	if err != nil || collection.Name != "harbour" || !strings.HasPrefix(string(content), "Tides") {
		t.Errorf("the file %q in %+v, %v", content, collection, err)
	}
	if got := s.events("29bfcebc-0")[id["embedding.txt"]]; got != "added processed" {
		t.Errorf("events after an old cursor: %s", got)
	}
	s.wantFormat2(id["done.txt"], string(content), doc.CollectionID)
}

// The dump is kept as the archive is.
func TestOpensFormat1OnPostgreSQL(t *testing.T) {
	t.Parallel()
	db := storetest.Postgres(t)
	dump, err := os.ReadFile("testdata/format-1.sql")
	check(t, err)
	conn, err := pgx.Connect(t.Context(), db.URL)
	check(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), string(dump))
	check(t, err)
	const done, blank, embedding = "2e259d78-4312-48a1-a34b-a4eeaff50a34", "1fbc3621-6b02-4b35-acda-5f179d584892",
		"6238220c-3ad8-43ac-8251-c79048ca7135"

	mock := newEndpoint(t, 8, nil)
	s := open(t, db, Config{LoadEmbedder: mock.loadAs("format-test")})
	check(t, s.maintenance.rescue(t.Context(), -longAgo))
	s.failed(blank, document.Empty)
	s.processed(embedding)
	mock.wantEachOnce(t, 1)
	for query, alpha := range map[string]float64{"CAFE tide": 0, "Tides by the café": 1} {
		if hits := s.find(query, alpha); len(hits) == 0 || hits[0].DocumentID != done {
			t.Errorf("%q finds %+v", query, hits)
		}
	}
	if got := s.events("4fa92d31-0")[embedding]; got != "added processed" {
		t.Errorf("events after an old cursor: %s", got)
	}
	s.wantFormat2(done, "Tides by the café", "")
}

// longAgo is more than this clock can be behind the one that the dump was made by.
const longAgo = 100 * 365 * 24 * time.Hour

// wantFormat2 requires that a document of format 1 can gain a path, be read again and be replaced.
func (s *service) wantFormat2(id, content, collection string) {
	s.t.Helper()
	doc, err := s.tryUploadAt("sea/done.txt", "done.txt", content, collection)
	if err != nil || doc.ID != id || doc.Path != "sea/done.txt" || doc.Status != document.Processed {
		s.t.Fatalf("uploaded again: %+v, %v", doc, err)
	}
	_, err = s.Retry(s.t.Context(), id, true)
	check(s.t, err)
	if s.processed(id); len(s.find("tides", 0)) != 1 {
		s.t.Errorf("after it was read again: %+v", s.find("tides", 0))
	}
	doc, err = s.tryUploadAt("sea/done.txt", "done.txt", "Ebb", collection)
	check(s.t, err)
	if s.processed(doc.ID); len(s.find("tides", 0)) != 0 {
		s.t.Error("the replaced version is still found")
	}
}
