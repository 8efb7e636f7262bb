package e2e

import (
	"bytes"
	"context"
	"flag"
	"net/http"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

var earlier = flag.String("earlier", "", "the binary of a release with an earlier format, for the upgrade test")

// Package ingest opens recorded data in every run. This test has the release itself write it.
func TestUpgradeFromAnEarlierRelease(t *testing.T) {
	if *earlier == "" {
		t.Skip("needs a release's binary; run it with: go test ./cmd/bide/e2e -run Upgrade -earlier /path/to/bide")
	}
	t.Run("sqlite", func(t *testing.T) { testUpgrade(t, nil) })
	t.Run("postgres", func(t *testing.T) { testUpgrade(t, testenv.SharedStorage(t)) })
}

func testUpgrade(t *testing.T, storage []string) {
	t.Parallel()
	const sections, processed, halfDone, files = 20, 3, 3, 6 // the rest are queued
	upgraded := make(chan struct{})
	embedder := testenv.NewEmbedder(t, func(ctx context.Context, texts []string) {
		if strings.Contains(texts[len(texts)-1], testenv.Marker(halfDone, sections-1)) {
			until(upgraded)(ctx, texts)
		}
	})
	s := testenv.Program{Binary: *earlier}.Serve(t, embedder.Flags(storage...)...)
	cursor := testenv.Get[bidehttp.Page[document.Event]](s.Client, "/documents/feed").Cursor

	var ids []string
	for n := range processed {
		ids = append(ids, s.Wait(s.Upload(testenv.Text(n, sections))).ID)
	}
	testenv.Check(t, s.Call(http.MethodDelete, "/documents/"+s.Wait(s.Upload(testenv.Text(files, 1))).ID, nil, nil))
	_, _ = s.TryUpload("blank.txt", []byte(" ")) // it may have failed by the time of the reply
	ids = append(ids, s.Upload(testenv.Text(halfDone, sections)))
	var before []document.Document
	testenv.Eventually(t, "one is half done, and one has failed", func() bool {
		before = testenv.Get[[]document.Document](s.Client, "/documents/")
		return before[0].Progress > 0.5 && before[1].Status == document.Failed
	})
	s.Kill()
	s.Start("--workers", "0")
	for n := halfDone + 1; n < files; n++ {
		ids = append(ids, s.Upload(testenv.Text(n, sections)))
	}
	s.Kill()

	close(upgraded)
	s.Binary = ""
	s.Start()
	for _, was := range before[1:] {
		is := s.Document(was.ID)
		if was.SHA256 = is.SHA256; !reflect.DeepEqual(is, was) { // which is new in replies
			t.Errorf("before: %+v\nafter: %+v", was, is)
		}
	}
	for n, id := range ids {
		if doc := s.Wait(id); doc.ChunkCount != sections || len(doc.Warnings) > 0 {
			t.Errorf("file %d ended as %+v", n, doc)
		}
		findOnce(t, s.Client, testenv.Marker(n, sections-1), id)
		if _, want := testenv.Text(n, sections); !bytes.Equal(testenv.Get[[]byte](s.Client, "/documents/"+id+"/file"), want) {
			t.Errorf("file %d has other bytes", n)
		}
	}
	if texts, repeats := embedder.Counts(); texts != files*sections+1 || repeats > 0 {
		t.Errorf("%d texts were embedded, and %d again", texts, repeats)
	}
	if events, err := readFeed(t.Context(), s.Client, cursor, files+1); err != nil || !slices.Contains(events, "added "+ids[0]) {
		t.Errorf("the feed from an old cursor: %v, %v", events, err)
	}

	s.Stop()
	args := slices.Concat([]string{"serve", "--addr", "127.0.0.1:0", "--model", "none", "--data", s.Data}, storage)
	if out, _ := exec.CommandContext(t.Context(), *earlier, args...).CombinedOutput(); !bytes.Contains(out, []byte("newer release")) {
		t.Errorf("the earlier release does not refuse the new format: %s", out)
	}
}
