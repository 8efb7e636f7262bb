package ingest

import (
	"archive/zip"
	"io"
	"os"
	"strings"
	"testing"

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
	docs, err := s.Documents(t.Context(), "")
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
}
