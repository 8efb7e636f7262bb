package e2e

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
	"github.com/bide/bide/cmd/bide/internal/testenv"
	"github.com/bide/bide/internal/testkit"
)

func TestASilentEmbedderIsShownAndTheWaitCanResume(t *testing.T) {
	t.Parallel()
	answer := make(chan struct{})
	s := testenv.Serve(t, testenv.NewEmbedder(t, until(answer)).Flags()...)
	id := s.Upload(testenv.Text(0, 1))
	result := s.URL + "/documents/" + id + "/result"

	run(t, 3, "still running", "wait", result, "--timeout", "2s")
	testenv.Eventually(t, "the status names the embedder", func() bool {
		return strings.Contains(s.Document(id).WaitingOn, "embed")
	})
	close(answer)
	run(t, 0, `"processed"`, "wait", result)
}

// A quota lets an embedder take only so many texts until it is lifted, so that a test can kill a
// server at an exact point.
type quota struct {
	left   atomic.Int64
	lifted chan struct{}
}

func newQuota(texts int) *quota {
	q := &quota{lifted: make(chan struct{})}
	q.left.Store(int64(texts))
	return q
}

func (q *quota) take(ctx context.Context, texts []string) {
	if q.left.Add(-int64(len(texts))) < 0 {
		until(q.lifted)(ctx, texts)
	}
}

func TestKillAmidTwentyUploads(t *testing.T) {
	t.Parallel()
	const files, sections = 20, 3
	quota := newQuota(5 * sections)
	embedder := testenv.NewEmbedder(t, quota.take)
	s := testenv.Serve(t, embedder.Flags()...)

	var ids []string
	var waiting errgroup.Group
	for n := range files {
		id := s.Upload(testenv.Text(n, sections))
		ids = append(ids, id)
		waiting.Go(func() error {
			_, err := s.TryWait(id)
			return err
		})
	}
	s.AwaitHeld(files - 5)
	testenv.Eventually(t, "five are processed", func() bool {
		return testenv.Get[document.Collection](s.Client, "/collections/default").DocumentCount == 5
	})
	s.Kill()
	s.Start()
	close(quota.lifted)

	testenv.Check(t, waiting.Wait())
	for n, id := range ids {
		if doc := s.Document(id); doc.ChunkCount != sections {
			t.Errorf("file %d has %d chunks, want %d", n, doc.ChunkCount, sections)
		}
		findOnce(t, s.Client, testenv.Marker(n, sections-1), id)
	}
	if texts, repeats := embedder.Counts(); texts != files*sections || repeats != 0 {
		t.Errorf("%d texts were embedded, want %d; %d again, want none", texts, files*sections, repeats)
	}
}

func TestABigFileNeitherBlocksASmallOneNorStartsOver(t *testing.T) {
	t.Parallel()
	pages := make([]string, 600)
	for i := range pages {
		pages[i] = testenv.Section(0, i)
	}
	quota, smallSent := newQuota(len(pages)*8/10+1), make(chan struct{})
	var calls atomic.Int64
	embedder := testenv.NewEmbedder(t, func(ctx context.Context, texts []string) {
		if calls.Add(1) > 1 {
			until(smallSent)(ctx, texts)
			time.Sleep(50 * time.Millisecond)
		}
		quota.take(ctx, texts)
	})
	s := testenv.Serve(t, embedder.Flags("--workers", "1")...)

	big := s.Upload("big.pdf", extracttest.PDF(pages...))
	testenv.Eventually(t, "the big file is being embedded", func() bool { return calls.Load() > 1 })
	small := s.Upload("small.pdf", extracttest.PDF(testenv.Section(1, 0)))
	testenv.Eventually(t, "the small file is read", func() bool { return s.Document(small).Stage == document.Embedding })
	close(smallSent)
	s.Wait(small) // the quota keeps the big one from ending first

	testenv.Eventually(t, "the quota is spent", func() bool { return quota.left.Load() < 0 })
	before := s.Document(big)
	s.Kill()
	s.Start()
	if after := s.Document(big); after.Progress < before.Progress || after.Attempt != before.Attempt+1 {
		t.Errorf("before the kill: %+v\nafter: %+v", before, after)
	}
	close(quota.lifted)
	s.Wait(big)
	if _, repeats := embedder.Counts(); repeats > 0 {
		t.Errorf("%d texts were embedded again", repeats)
	}
	if found := s.Find(testenv.Marker(0, 599)); len(found) != 1 || found[0].Metadata.Page != 600 {
		t.Errorf("the last page's marker is found in %+v", found)
	}
}

func TestAFileThatAlwaysKillsItsReaderFails(t *testing.T) {
	t.Parallel()
	// The reading process runs soffice for RTF files. This one ends the process that ran it.
	bin := t.TempDir()
	script := "#!" + testkit.Program(t, "sh") + "\nkill -9 $PPID\n"
	testenv.Check(t, os.WriteFile(filepath.Join(bin, "soffice"), []byte(script), 0o700))
	path := "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")
	s := testenv.Program{Env: []string{path}}.Serve(t, "--workers", "1")

	deadly := s.Upload("deadly.rtf", []byte(`{\rtf1 Hello}`))
	s.Wait(s.Upload(testenv.Text(0, 1)))
	_, err := s.TryWait(deadly)
	if p, ok := errors.AsType[*bidehttp.Problem](err); !ok || p.Code != string(document.Crashed) {
		t.Errorf("got %v, want a failure as crashed", err)
	}
}

func TestAnIDThatWasHandedOutIsAlwaysFound(t *testing.T) {
	t.Parallel()
	s := testenv.Serve(t)
	var ids []string
	for n := range 100 {
		ids = append(ids, s.Document(s.Upload(testenv.Text(n, 1))).ID)
	}
	run(t, 1, "in use by another bide server", "serve", "--addr", "127.0.0.1:0", "--model", "none", "--data", s.Data)

	s.Kill()
	s.Start()
	for _, id := range ids {
		testenv.Check(t, s.Call(http.MethodGet, "/documents/"+id, nil, nil))
	}
}
