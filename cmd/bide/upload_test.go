package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A fakeService treats each upload as its content says, and takes 10 s over any other.
type fakeService struct {
	mu         sync.Mutex
	received   map[string]time.Time
	fullUntil  time.Time
	refusals   int
	batchPolls int
}

func (s *fakeService) handler() http.HandlerFunc {
	jobs := &bidehttp.Jobs[document.Document]{Read: s.read}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /collections/", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `[{"id":"default","name":"default"}]`)
	})
	mux.HandleFunc("GET /documents/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `[]`) })
	mux.HandleFunc("GET /documents/status", func(w http.ResponseWriter, r *http.Request) {
		s.batchPolls++
		jobs.ServeBatch(w, r)
	})
	mux.HandleFunc("POST /documents/", func(w http.ResponseWriter, r *http.Request) {
		file, header, _ := r.FormFile("file")
		content, _ := io.ReadAll(file)
		if problem := s.admit(header.Filename, string(content)); problem != nil {
			problem.ServeHTTP(w, r)
			return
		}
		time.AfterFunc(10*time.Second, func() { jobs.Changed(header.Filename) })
		jobs.Accepted(w, r, header.Filename, "result", func(job *bidehttp.Job[document.Document]) {
			job.Value.Duplicate = string(content) == "copy"
		})
	})
	return mux.ServeHTTP
}

func (s *fakeService) admit(name, content string) *bidehttp.Problem {
	s.mu.Lock()
	defer s.mu.Unlock()
	if wait := time.Until(s.fullUntil); wait > 0 {
		s.refusals++
		return &bidehttp.Problem{Status: http.StatusServiceUnavailable, Detail: "The queue is full.", RetryAfter: wait}
	}
	if content == "huge" {
		return &bidehttp.Problem{Status: http.StatusRequestEntityTooLarge, Code: "too_large", Detail: "Split it."}
	}
	s.received[name] = time.Now()
	return nil
}

func (s *fakeService) read(_ context.Context, id string) (bidehttp.Job[document.Document], error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	doc := document.Document{ID: id, Filename: id, Status: document.Processing, Stage: document.Embedding, Progress: 0.5}
	if strings.HasPrefix(id, "held") {
		doc.WaitingOn = "the embedder"
	}
	if strings.HasPrefix(id, "behind") {
		doc.QueuePosition = 2
	}
	if time.Since(s.received[id]) >= 10*time.Second {
		doc.Status, doc.ChunkCount = document.Processed, 3
		if strings.HasPrefix(id, "locked") {
			doc.Status, doc.ErrorCode, doc.ErrorMessage = document.Failed, document.Encrypted, "Remove the password."
		}
	}
	return bidehttp.Job[document.Document]{Value: doc, Done: doc.Status.Ended()}, nil
}

func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, content := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestUploadCountsHowEachFileOfAFolderEnded(t *testing.T) {
	writeFiles(t, map[string]string{
		"議事録.md": "text", "sub/again.md": "copy", "locked.pdf": "text", "big.pdf": "huge",
		".DS_Store": "", ".git/config": "", "~$open.docx": "",
	})
	synctest.Test(t, func(t *testing.T) {
		service := &fakeService{received: map[string]time.Time{}}
		r := runAgainst(t.Context(), service.handler(), "upload", ".")
		lines := slices.Sorted(strings.Lines(r.stdout.String()))
		r.stdout.Reset()
		r.stdout.WriteString(strings.Join(lines, ""))
		r.want(t, exitFailed, "1 done, 1 duplicate, 2 failed\n"+
			"done       議事録.md: 3 passages\n"+
			"duplicate  sub/again.md: already there as again.md\n"+
			"failed     big.pdf: too_large: Split it.\n"+
			"failed     locked.pdf: encrypted: Remove the password.\n",
			"議事録.md: 50%, embedding", "2 of 4 files failed")
	})
}

func TestUploadOfManyFilesShowsOnlyThoseThatMove(t *testing.T) {
	files := map[string]string{"first.txt": "text"}
	for i := range maxBars {
		files[fmt.Sprint("behind", i)] = "text"
	}
	writeFiles(t, files)
	synctest.Test(t, func(t *testing.T) {
		service := &fakeService{received: map[string]time.Time{}}
		r := runAgainst(t.Context(), service.handler(), "upload", ".")
		if got := r.stderr.String(); got != "first.txt: 50%, embedding\n" {
			t.Errorf("progress is %q", got)
		}
	})
}

func TestUploadObeysAFullQueueAndFollowsByBatches(t *testing.T) {
	files := map[string]string{}
	for i := range 300 {
		files[fmt.Sprint(i, ".txt")] = "text"
	}
	writeFiles(t, files)
	synctest.Test(t, func(t *testing.T) {
		service := &fakeService{received: map[string]time.Time{}, fullUntil: time.Now().Add(time.Hour)}
		r := runAgainst(t.Context(), service.handler(), "upload", ".", "--json")
		if n := strings.Count(r.stdout.String(), `"status":"processed"`); r.code != exitDone || n != 300 {
			t.Errorf("exit %d with %d processed", r.code, n)
		}
		if service.refusals != parallelTasks || service.batchPolls > 150 {
			t.Errorf("%d refusals and %d polls", service.refusals, service.batchPolls)
		}
	})
}

func TestUploadTellsStillRunningFromFailed(t *testing.T) {
	writeFiles(t, map[string]string{"a.txt": "text"})
	synctest.Test(t, func(t *testing.T) {
		service := (&fakeService{received: map[string]time.Time{}}).handler()
		runAgainst(t.Context(), service, "upload", "a.txt", "--timeout", "5s").
			want(t, exitTimedOut, "0 done, 0 duplicate, 0 failed, 1 unfinished; run this again to go on\n")
		runAgainst(t.Context(), service, "upload", "a.txt", "--no-wait").
			want(t, exitDone, "accepted   a.txt: id a.txt\n1 accepted, 0 done, 0 duplicate, 0 failed\n")
	})
}

func TestUploadSaysWhatHoldsAFileUpAndWhichPathItWas(t *testing.T) {
	writeFiles(t, map[string]string{"sub/held.txt": "text"})
	synctest.Test(t, func(t *testing.T) {
		service := (&fakeService{received: map[string]time.Time{}}).handler()
		r := runAgainst(t.Context(), service, "upload", "sub/held.txt", "--json")
		const want = "sub/held.txt: 50%, embedding, waiting for the embedder\n1 done, 0 duplicate, 0 failed\n"
		if r.stderr.String() != want || !strings.HasPrefix(r.stdout.String(), `{"path":"sub/held.txt","id":`) {
			t.Errorf("printed %s%s", &r.stdout.Builder, &r.stderr.Builder)
		}
	})
}

func TestUploadSaysWhatItPassesOver(t *testing.T) {
	writeFiles(t, map[string]string{
		"team/a.md": "text", "team/.gitignore": "*.log\nbuild", "team/a.log": "", "team/b.log": "", "team/build/c.md": "",
		"secret.md": "",
	})
	if err := os.Symlink("../secret.md", "team/link.md"); err != nil {
		t.Skip("needs links:", err)
	}
	service := (&fakeService{}).handler()
	runAgainst(t.Context(), service, "upload", "team", "--dry-run", "--collection", "not made yet").
		want(t, exitDone, "add        team/a.md\n1 to add, 0 unchanged; this was a dry run\n",
			"2 files and 1 folder ignored", "team/link.md: it is a link that leads out of the folder")
	if r := runAgainst(t.Context(), service, "upload", "team", "--dry-run", "--no-ignore", "--json"); !strings.Contains(
		r.stdout.String(), `{"action":"add","path":"team/build/c.md","document_path":"team/build/c.md"}`) {
		t.Errorf("printed %s", &r.stdout.Builder)
	}
}
