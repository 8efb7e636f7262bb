package ingest

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

func TestUploadBecomesSearchable(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		calls := newTurnstile()
		mock := newEndpoint(t, 64, calls.intercept)
		var changed sync.Map
		s := open(t, db, Config{LoadEmbedder: mock.load, OnChange: func(c Change) {
			for _, id := range c.IDs {
				changed.Store(id, nil)
			}
		}})
		start, content := s.cursor(), pages("word", 4*batchSize)

		doc := s.upload("Report.PDF", content)
		if doc.Status != document.Uploaded || doc.QueuePosition != 1 || doc.Attempt != 1 || doc.Type != "pdf" ||
			doc.ExpectedAt == nil || doc.Warnings == nil || doc.Duplicate {
			t.Errorf("just uploaded: %+v", doc)
		}
		if _, ok := changed.Load(doc.ID); !ok {
			t.Error("Commit returned before OnChange was told")
		}

		s.await(doc.ID, "it is read", func(d document.Document) bool { return d.Stage == document.Embedding })
		if len(s.find("word40", 0)) != 1 {
			t.Error("its words cannot be found while its vectors are being made")
		}
		for _, want := range []float64{0.325, 0.55, 0.775} {
			calls.admit(t, 1)
			s.await(doc.ID, fmt.Sprint("progress is ", want), func(d document.Document) bool {
				return d.Progress > want-0.002 && d.Progress <= want
			})
		}
		close(calls.pass)

		doc = s.processed(doc.ID)
		if doc.Stage != document.Done || doc.Progress != 1 || doc.PageCount != 64 || doc.ChunkCount != 64 ||
			doc.ProcessedAt == nil || doc.ExpectedAt != nil || len(doc.Warnings) != 0 {
			t.Errorf("processed: %+v", doc)
		}
		mock.wantEachOnce(t, 64)
		for _, alpha := range []float64{0, 0.5, 1} {
			if !slices.ContainsFunc(s.find("word40", alpha)[:1], func(p document.Passage) bool {
				return p.Metadata.Page == 40 && p.Index == 39 && p.Metadata.Filename == "Report.PDF"
			}) {
				t.Errorf("with alpha %v, page 40 is not first", alpha)
			}
		}
		if got := s.events(start)[doc.ID]; got != "added processed" {
			t.Errorf("events: %s", got)
		}
		file, _, err := s.File(t.Context(), doc.ID)
		check(t, err)
		defer file.Close()
		if got, _ := io.ReadAll(file); string(got) != content {
			t.Error("the stored file differs from the upload")
		}
		figures, err := s.Figures(t.Context())
		check(t, err)
		if figures.Processed != 1 || figures.PeakUnfinished != 1 || len(figures.Timings) != 1 ||
			figures.Timings[0].Pages != 64 || figures.Timings[0].ETAError == nil {
			t.Errorf("figures: %+v", figures)
		}
	})
}

func TestBadFilesFailAndHoldUpNothing(t *testing.T) {
	t.Parallel()
	extractor := &extract.Extractor{}
	t.Cleanup(extractor.Close)
	calls := newTurnstile()
	s := open(t, storetest.SQLite(t), Config{Extractor: extractor, LoadEmbedder: newEndpoint(t, 8, calls.intercept).load})

	word := string(extracttest.DOCX("<w:p><w:r><w:t>A good file</w:t></w:r></w:p>"))
	good := s.upload("good.docx", word)
	receive(t, calls.arrived) // and the embedder hangs
	s.failed(s.upload("cut.docx", word[:len(word)/2]).ID, document.Corrupt)
	s.failed(s.upload("nothing.txt", "").ID, document.Empty)
	s.failed(s.upload("blank.md", " \n\n").ID, document.Empty)
	s.failed(s.upload("program.exe", "\x7fELF\x02\x01\x01\x00\x00\x00\x00").ID, document.Unsupported)
	close(calls.pass)
	s.processed(good.ID)
}

func TestSmallFileGoesAheadOfALargeOne(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		calls := newTurnstile()
		s := open(t, db, Config{LoadEmbedder: newEndpoint(t, 8, calls.intercept).load})
		large := s.upload("large", pages("large", 5*batchSize))
		receive(t, calls.arrived)
		s.await(large.ID, "it is read", func(d document.Document) bool { return d.Stage == document.Embedding })
		small := s.upload("small", "small")
		s.await(small.ID, "it is read", func(d document.Document) bool { return d.Stage == document.Embedding })

		calls.pass <- struct{}{}
		if next := receive(t, calls.arrived); next[0] != "small" {
			t.Errorf("the next batch starts with %q, want the small file", next[0])
		}
	})
}

func TestSmallFileIsReadBetweenThePartsOfALargeOne(t *testing.T) {
	t.Parallel()
	reading, proceed := make(chan string, 10), make(chan struct{})
	s := open(t, storetest.SQLite(t), Config{
		Extractor: extractorFunc(func(ctx context.Context, req extract.Request) (extract.Result, error) {
			reading <- req.Filename
			<-proceed
			return readPages(ctx, req)
		})})
	s.upload("large", pages("large", 2*pagesPerJob))
	receive(t, reading)
	s.upload("small", "small")
	close(proceed)
	if next := receive(t, reading); next != "small" {
		t.Errorf("next came the %s file", next)
	}
}

func TestLargePartIsSavedWhole(t *testing.T) {
	t.Parallel()
	const n = sliceSize + 3
	s := open(t, storetest.SQLite(t), Config{
		Extractor: extractorFunc(func(context.Context, extract.Request) (result extract.Result, _ error) {
			for page := 1; page <= n; page++ {
				result.Blocks = append(result.Blocks, document.Block{Text: fmt.Sprint("word", page), Page: page})
			}
			result.Skipped = []int{n + 1}
			return result, nil
		})})
	doc := s.processed(s.upload("whole", "anything").ID)
	if hits := s.find(fmt.Sprint("word", n), 0); doc.ChunkCount != n || len(hits) != 1 || hits[0].Index != n-1 {
		t.Errorf("%d chunks, and the last is %+v", doc.ChunkCount, hits)
	}
	if !strings.Contains(doc.Warnings[0], fmt.Sprint(n+1)) {
		t.Errorf("the warnings %q do not name the skipped page", doc.Warnings)
	}
}

func TestAGapThatSpansPartsGetsOneWarning(t *testing.T) {
	t.Parallel()
	s := open(t, storetest.SQLite(t), Config{
		Extractor: extractorFunc(func(ctx context.Context, req extract.Request) (extract.Result, error) {
			result, err := readPages(ctx, req)
			result.Gaps = extract.Gaps{"pictures": {result.Blocks[0].Page}}
			return result, err
		})})
	doc := s.processed(s.upload("parts", pages("parts", 2*pagesPerJob)).ID)
	if want := fmt.Sprintf("pictures on pages 1, %d.", pagesPerJob+1); !strings.Contains(doc.Warnings[0], want) {
		t.Errorf("the warnings are %q, want one with %q", doc.Warnings, want)
	}
}

func TestNoChunkExceedsTheModelsLimit(t *testing.T) {
	t.Parallel()
	mock := newEndpoint(t, 8, nil)
	s := open(t, storetest.SQLite(t), Config{LoadEmbedder: mock.load})
	doc := s.processed(s.upload("run", strings.Repeat("x", 50_000)+" needle").ID)
	for text := range mock.accepted {
		if n := embed.EstimateTokens(text); n > embed.DefaultMaxTokens {
			t.Errorf("a chunk has %d tokens", n)
		}
	}
	if len(doc.Warnings) > 0 || len(s.find("needle", 0)) != 1 {
		t.Errorf("the end of the file is lost: %+v", doc)
	}
}

func TestManyUploadsAtOnceAllFinishOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		const n = 30
		mock := newEndpoint(t, 8, nil)
		s := open(t, db, Config{Workers: 3, LoadEmbedder: mock.load})
		start := s.cursor()
		var uploads sync.WaitGroup
		for i := range n {
			uploads.Go(func() {
				if _, err := s.tryUpload("note", fmt.Sprint("note", i), ""); err != nil {
					t.Error(err)
				}
			})
		}
		uploads.Wait()
		docs, err := s.Documents(t.Context(), Filter{})
		check(t, err)
		for _, doc := range docs {
			s.processed(doc.ID)
		}
		for id, kinds := range s.events(start) {
			if kinds != "added processed" {
				t.Errorf("events of %s: %s", id, kinds)
			}
		}
		mock.wantEachOnce(t, n)
	})
}
