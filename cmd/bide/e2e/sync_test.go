package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

// notes are the contents of the folder "team", by path. Each has the word "note".
type notes map[string]string

// writeTo makes dir/team hold exactly the notes, and returns it.
func (n notes) writeTo(t *testing.T, dir string) string {
	t.Helper()
	testenv.Check(t, os.RemoveAll(filepath.Join(dir, "team")))
	for path, content := range n {
		testenv.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		testenv.Check(t, os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600))
	}
	return filepath.Join(dir, "team")
}

// searchable returns the notes that a search finds. One that is found twice has its text twice.
func searchable(c testenv.Client) (notes, error) {
	var reply struct{ Chunks []document.Passage }
	query := map[string]any{"query_text": "note", "config": map[string]any{"alpha": 0, "top_k": 100}}
	err := c.Call(http.MethodPost, "/search/", query, &reply)
	found := notes{}
	for _, p := range reply.Chunks {
		found[p.Metadata.Path] += p.Content
	}
	return found, err
}

func wantSearchable(t *testing.T, c testenv.Client, want notes) {
	t.Helper()
	if got, err := searchable(c); err != nil || !maps.Equal(got, want) {
		t.Fatalf("search has %v, %v; want %v", got, err, want)
	}
}

// inFront returns the URL of a proxy that shows each request that changes something to pass, which
// says whether to pass it on.
func inFront(t *testing.T, s *testenv.Server, pass func(http.ResponseWriter, *http.Request) bool) string {
	t.Helper()
	target, err := url.Parse(s.URL)
	testenv.Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || pass(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return front.URL
}

func TestSearchFollowsAChangingFolderThroughKills(t *testing.T) {
	t.Parallel()
	for name, storage := range map[string]func(testing.TB) []string{
		"SQLite": func(testing.TB) []string { return nil }, "PostgreSQL": testenv.SharedStorage,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			followAChangingFolder(t, testenv.Serve(t, storage(t)...))
		})
	}
}

func followAChangingFolder(t *testing.T, s *testenv.Server) {
	before, after := notes{}, notes{}
	var lasting []string // words that one version or the other has
	for i := range 24 {
		path, text := fmt.Sprintf("team/%d.txt", i), fmt.Sprintf("note topic%dx", i)
		before[path] = text
		switch i % 6 {
		case 0: // removed
			continue
		case 1:
			after[path] = text + " edited"
		case 2:
			after[path+".moved/it.txt"] = text
		case 3:
			after[path+".both.txt"] = text + " renamed and edited"
		case 4:
			after[path+".old.txt"], after[path] = text, fmt.Sprint("note new", i)
		case 5:
			after[path] = text
		}
		lasting = append(lasting, text)
	}
	dir := t.TempDir()
	folder := before.writeTo(t, dir)
	run(t, 0, "24 done", "upload", folder, "--server", s.URL)
	after.writeTo(t, dir)
	run(t, 0, "8 to add, 8 to update, 4 to rename, 8 to delete, 4 unchanged", "upload", folder, "--server", s.URL,
		"--delete", "--dry-run")
	wantSearchable(t, s.Client, before)

	var (
		turn    sync.Mutex // of a request to look at search, or to kill
		changes int
	)
	ctx, killCommand := context.WithCancel(t.Context())
	defer killCommand()
	front := inFront(t, s, func(http.ResponseWriter, *http.Request) bool {
		turn.Lock()
		defer turn.Unlock()
		found, err := searchable(s.Client)
		all := strings.Join(slices.Collect(maps.Values(found)), " ")
		for _, text := range lasting {
			if !strings.Contains(all, text) {
				t.Errorf("after %d changes, search has neither version of %q: %v", changes, text, err)
			}
		}
		switch changes++; changes {
		case 6:
			killCommand()
		case 14:
			s.Kill()
			s.Start()
		}
		return true
	})
	if out := testenv.RunUntil(ctx, t, "upload", folder, "--server", front, "--delete"); out.Code == 0 {
		t.Fatal("the command was not killed")
	}
	run(t, 0, "8 deleted", "upload", folder, "--server", front, "--delete")
	wantSearchable(t, s.Client, after)

	silent := inFront(t, s, func(_ http.ResponseWriter, r *http.Request) bool {
		t.Errorf("an unchanged folder sent %s %s", r.Method, r.URL)
		return true
	})
	run(t, 0, "24 unchanged", "upload", folder+"/", "--server", silent, "--delete")
}

func TestNothingIsDeletedWhileAFileCannotBeSent(t *testing.T) {
	t.Parallel()
	s, dir := testenv.Serve(t), t.TempDir()
	before := notes{"team/a.txt": "note one", "team/b.txt": "note two"}
	run(t, 0, "2 done", "upload", before.writeTo(t, dir), "--server", s.URL)

	var full atomic.Bool
	full.Store(true)
	front := inFront(t, s, func(w http.ResponseWriter, r *http.Request) bool {
		if full.Load() && r.Method == http.MethodPost {
			w.WriteHeader(http.StatusInsufficientStorage)
			return false
		}
		return true
	})
	folder := notes{"team/a.txt": "note one", "team/c.txt": "note two, edited", "team/empty.txt": ""}.writeTo(t, dir)
	run(t, 1, "nothing was deleted", "upload", folder, "--server", front, "--delete")
	wantSearchable(t, s.Client, before)

	full.Store(false) // a file that the service has judged holds nothing up
	run(t, 1, "1 done, 0 duplicate, 1 failed, 1 unchanged, 1 deleted", "upload", folder, "--server", front, "--delete")
	wantSearchable(t, s.Client, notes{"team/a.txt": "note one", "team/c.txt": "note two, edited"})
}

func TestDocumentsWithNoPathGainOne(t *testing.T) {
	t.Parallel()
	s, dir := testenv.Serve(t), t.TempDir()
	files := notes{"team/a.txt": "note one", "team/b.txt": "note 120"}
	run(t, 0, "2 done", "upload", files.writeTo(t, dir), "--server", s.URL, "--keep-both")
	files["team/b.txt"] = "note 150"
	edited := notes{"team/b.txt": files["team/b.txt"]}
	run(t, 0, "still has 2 documents with no path", "upload", edited.writeTo(t, dir), "--server", s.URL)
	run(t, 0, "still has 1 document with no path", "upload", files.writeTo(t, dir), "--server", s.URL)
	run(t, 0, "b.txt (no path)", "list", "--no-path", "--server", s.URL)
	run(t, 0, "1 deleted", "delete", "--no-path", "--server", s.URL)
	wantSearchable(t, s.Client, files)
}

func TestDocumentsAreListedRestoredRetriedAndDeleted(t *testing.T) {
	t.Parallel()
	s, dir := testenv.Serve(t), t.TempDir()
	bide := func(code int, want string, args ...string) string {
		t.Helper()
		return run(t, code, want, append(args, "--server", s.URL)...).Stdout
	}
	folder := notes{"team/a.txt": "note 120", "team/ab/b.txt": "note b", "team/c.txt": "note c"}.writeTo(t, dir)
	bide(0, "3 done", "upload", folder)
	notes{"team/a.txt": "note 150", "team/c.txt": ""}.writeTo(t, dir)
	bide(1, "An earlier version of this file stays in search", "upload", folder)
	bide(0, "failed: empty", "list", "--failed")

	var first document.Document
	versions := strings.SplitAfter(bide(0, `"version":2`, "list", "team/a.txt", "--versions", "--json"), "\n")
	testenv.Check(t, json.Unmarshal([]byte(versions[1]), &first))
	bide(0, "version 3", "restore", first.ID)
	bide(1, "0 done, 1 failed", "retry", "--failed")
	bide(0, "add --reread", "retry", "team/ab")
	bide(0, "1 done, 0 failed", "retry", "team/ab/", "--reread")

	bide(2, `"team/a"`, "delete", "team/ab", "team/a")
	bide(0, "4 to delete", "delete", "--all", "--dry-run")
	bide(0, "1 deleted", "delete", "--failed")
	wantSearchable(t, s.Client, notes{"team/a.txt": "note 120", "team/ab/b.txt": "note b", "team/c.txt": "note c"})

	bide(1, "1 done", "upload", folder, "--collection", "other")
	bide(0, "2 deleted", "delete", "team/ab", first.ID)
	bide(0, "1 deleted", "delete", "team")
	bide(0, "No documents", "list", "--collection", "default", "--versions")
	wantSearchable(t, s.Client, notes{"team/a.txt": "note 150"})
}
