package ingest

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
	"github.com/bide/bide/cmd/bide/internal/service/search"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

func (s *service) uploadAt(at, content string) document.Document {
	s.t.Helper()
	doc, err := s.tryUploadAt(at, path.Base(at), content, "")
	check(s.t, err)
	return doc
}

// wantTexts requires that a search for a word finds exactly the given passages.
func (s *service) wantTexts(word string, want ...string) {
	s.t.Helper()
	var got []string
	for _, p := range s.find(word, 0.5) {
		got = append(got, p.Content)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.t.Fatalf("%q finds %q, want %q", word, got, want)
	}
}

func (s *service) wantListed(want ...document.Document) {
	s.t.Helper()
	docs, err := s.Documents(s.t.Context(), Filter{})
	check(s.t, err)
	if !slices.EqualFunc(docs, want, func(a, b document.Document) bool { return a.ID == b.ID }) {
		s.t.Fatalf("listed: %+v\nwant: %+v", docs, want)
	}
}

// slowFor returns an endpoint that holds each text with the word, until release is closed.
func slowFor(t *testing.T, word string) (mock *endpoint, held <-chan []string, release chan struct{}) {
	calls := newTurnstile()
	return newEndpoint(t, 8, func(w http.ResponseWriter, r *http.Request, n int, texts []string) bool {
		return strings.Contains(texts[0], word) && calls.intercept(w, r, n, texts)
	}), calls.arrived, calls.pass
}

func TestANewVersionTakesTheOldOnesPlaceOnceItIsProcessed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		mock, held, release := slowFor(t, "150")
		config := Config{LoadEmbedder: mock.load}
		s := open(t, db, config)
		start := s.cursor()
		old := s.processed(s.uploadAt("team/travel.md", "hotel 120").ID)
		fresh := s.uploadAt("team/travel.md", "hotel 150")
		receive(t, held)
		s.wantTexts("hotel", "hotel 120")
		s.wantListed(fresh, old)

		s.close()
		s = open(t, db, config)
		s.wantTexts("hotel", "hotel 120")
		close(release)
		s.processed(fresh.ID)
		s.wantTexts("hotel", "hotel 150")
		s.wantListed(fresh)
		versions, err := s.Versions(t.Context(), old.ID)
		check(t, err)
		if len(versions) != 2 || versions[0].Version != 2 || versions[1].ReplacedAt == nil {
			t.Errorf("versions: %+v", versions)
		}
		_, err = s.Retry(t.Context(), old.ID, true)
		wantRefusal(t, err, document.Conflict)

		bad := s.failed(s.uploadAt("team/travel.md", " ").ID, document.Empty)
		s.wantTexts("hotel", "hotel 150")
		s.wantListed(bad, fresh)

		_, err = s.Restore(t.Context(), old.ID)
		check(t, err)
		s.processed(old.ID)
		s.wantTexts("hotel", "hotel 120")
		s.wantListed(old)

		check(t, s.Delete(t.Context(), bad.ID))
		if s.storedFiles() != 2 {
			t.Errorf("%d files for two versions", s.storedFiles())
		}
		check(t, s.Delete(t.Context(), old.ID))
		s.wantTexts("hotel")
		want := map[string]string{
			old.ID:   "added processed replaced restored processed deleted",
			fresh.ID: "added processed replaced deleted",
			bad.ID:   "added failed replaced deleted",
		}
		if got := s.events(start); !maps.Equal(got, want) || s.storedFiles() != 0 {
			t.Errorf("%d files are left, and the events are %v", s.storedFiles(), got)
		}
	})
}

func TestALaterUploadOvertakesAVersionUnderWay(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		mock, held, _ := slowFor(t, "stalls")
		s := open(t, db, Config{Workers: 2, LoadEmbedder: mock.load})
		first := s.processed(s.uploadAt("a", "text first").ID)
		undone := s.uploadAt("a", "text stalls")
		receive(t, held)
		if again := s.uploadAt("a", "text first"); again.ID != first.ID || !again.Duplicate {
			t.Errorf("the bytes in use, sent again: %+v", again)
		}
		s.failed(undone.ID, document.Canceled)
		s.wantListed(first)

		overtaken := s.uploadAt("a", "text stalls too")
		receive(t, held)
		last := s.processed(s.uploadAt("a", "text last").ID)
		s.failed(overtaken.ID, document.Canceled)
		s.wantListed(last)
		s.wantTexts("text", "text last")
	})
}

func TestKnownTextIsNeitherReadNorEmbeddedAgain(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		var reads atomic.Int32
		mock := newEndpoint(t, 8, nil)
		s := open(t, db, Config{LoadEmbedder: mock.load,
			Extractor: extractorFunc(func(ctx context.Context, req extract.Request) (extract.Result, error) {
				reads.Add(1)
				return readPages(ctx, req)
			})})
		content := pages("word", batchSize+1)
		pathless := s.processed(s.upload("a.md", content).ID)
		if doc := s.uploadAt("team/a.md", content); doc.ID != pathless.ID || doc.Path != "team/a.md" || doc.Version != 1 {
			t.Errorf("a document with no path, sent again with one: %+v", doc)
		}
		if doc := s.upload("other.md", content); doc.ID != pathless.ID || doc.Filename != "a.md" || !doc.Duplicate {
			t.Errorf("sent again with no path: %+v", doc)
		}
		moved, err := s.Move(t.Context(), pathless.ID, "team/b.md")
		if err != nil || moved.Filename != "b.md" || moved.Status != document.Processed {
			t.Errorf("moved: %+v, %v", moved, err)
		}
		twin := s.processed(s.uploadAt("copy.md", content).ID)
		if twin.ID == moved.ID || twin.ChunkCount != batchSize+1 || !noWarnings(twin) || reads.Load() != 1 {
			t.Errorf("after %d readings, the copy is %+v", reads.Load(), twin)
		}

		s.processed(s.uploadAt("copy.md", content+"edited").ID)
		mock.wantEachOnce(t, batchSize+2)
		if hits := s.find(fmt.Sprint("word", batchSize+1), 0); len(hits) != 1 || hits[0].DocumentID != moved.ID {
			t.Errorf("the word that only the copy has lost is found in %+v", hits)
		}
		if hits := s.find("word", 1); len(hits) != 2*(batchSize+1) {
			t.Errorf("%d passages have vectors", len(hits))
		}

		_, err = s.Move(t.Context(), moved.ID, "team/b.html")
		check(t, err)
		if s.processed(moved.ID); reads.Load() != 3 {
			t.Error("a file that was given another format's name was not read again")
		}
	})
}

func TestARereadKeepsTheOldTextUntilTheNewIsReady(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		var reads atomic.Value
		mock, held, release := slowFor(t, "µg")
		s := open(t, db, Config{LoadEmbedder: mock.load,
			Extractor: extractorFunc(func(context.Context, extract.Request) (extract.Result, error) {
				return extract.Result{Blocks: []document.Block{{Text: reads.Load().(string)}}}, nil
			})})
		reads.Store("dose 50 g")
		id := s.processed(s.upload("a", "a").ID).ID
		reread := func(text string) {
			reads.Store(text)
			_, err := s.Retry(t.Context(), id, true)
			check(t, err)
		}

		reread(" ")
		if doc := s.processed(id); doc.ChunkCount != 1 || len(doc.Warnings) != 1 || !strings.HasPrefix(doc.Warnings[0], rereadFailed) {
			t.Errorf("after a reread that failed: %+v", doc)
		}
		s.wantTexts("dose", "dose 50 g")

		reread("dose 50 µg")
		receive(t, held)
		s.wantTexts("dose", "dose 50 g")
		close(release)
		if doc := s.processed(id); !noWarnings(doc) {
			t.Errorf("warnings: %q", doc.Warnings)
		}
		s.wantTexts("dose", "dose 50 µg")
	})
}

// However uploads, moves and deletions overlap with the work, each path ends with its last content,
// and a file that is only ever edited is never out of search.
func TestSearchFollowsAFolderThatChanges(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s := open(t, db, Config{Workers: 2})
		s.processed(s.uploadAt("steady", "steady 0").ID)
		var searching sync.WaitGroup
		ctx, stop := context.WithCancel(t.Context())
		defer searching.Wait()
		defer stop()
		searching.Go(func() {
			for sleep(ctx, s.timing.backoff) == nil {
				result, err := s.Search(t.Context(), search.Query{Text: "steady", TopK: 1})
				if err != nil || len(result.Passages) == 0 {
					t.Errorf("neither version is found: %v", err)
				}
			}
		})

		random := rand.New(rand.NewPCG(1, 2))
		folder := map[string]document.Document{}
		content := map[string]string{} // by document
		for step := range 40 {
			at, to := fmt.Sprint("f", random.IntN(3)), fmt.Sprint("f", random.IntN(3))
			doc, known := folder[at]
			switch choice := random.IntN(5); {
			case choice == 0:
				s.uploadAt("steady", fmt.Sprint("steady ", step))
			case choice == 1 && known:
				delete(folder, at)
				_, err := s.Move(t.Context(), doc.ID, to)
				check(t, err)
				folder[to] = doc
			case choice == 2 && known:
				s.processed(doc.ID)
				check(t, s.Delete(t.Context(), doc.ID))
				delete(folder, at)
			default:
				text := fmt.Sprint("text ", random.IntN(4))
				folder[at] = s.uploadAt(at, text)
				content[folder[at].ID] = text
			}
		}
		var want []string
		for at, doc := range folder {
			if doc = s.processed(doc.ID); doc.Path != at || doc.ReplacedAt != nil {
				t.Errorf("at %s: %+v", at, doc)
			}
			want = append(want, content[doc.ID])
		}
		slices.Sort(want)
		s.wantTexts("text", want...)
	})
}
