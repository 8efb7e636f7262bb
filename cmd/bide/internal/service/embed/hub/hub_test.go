package hub

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide/internal/testkit"
)

const model = "owner/model"

var files = []File{
	{Name: "pool/config.json"},
	{Name: "weights", SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte("content of weights")))},
}

// serveModel answers as the hub does: the commit comes with a redirect to another host, which has the content.
func serveModel(w http.ResponseWriter, r *http.Request) {
	if name, ok := strings.CutPrefix(r.URL.Path, "/"+model+"/resolve/main/"); ok {
		w.Header().Set("X-Repo-Commit", "abc123")
		http.Redirect(w, r, "http://cdn.test/"+name, http.StatusFound)
		return
	}
	fmt.Fprint(w, "content of ", path.Base(r.URL.Path))
}

func newClient(t *testing.T, hub http.HandlerFunc) *Client {
	return &Client{Endpoint: "http://hub.test", CacheDir: t.TempDir(), HTTP: testkit.Client(hub)}
}

// cached returns the content of each file in the client's cache, by path.
func cached(t *testing.T, c *Client) map[string]string {
	t.Helper()
	found := map[string]string{}
	cache := os.DirFS(filepath.Join(c.CacheDir, "models--owner--model"))
	_ = fs.WalkDir(cache, ".", func(name string, _ fs.DirEntry, _ error) error {
		if content, err := fs.ReadFile(cache, name); err == nil {
			found[name] = string(content)
		}
		return nil
	})
	return found
}

func TestFetchFillsTheStandardCacheOnce(t *testing.T) {
	requests := 0
	c := newClient(t, func(w http.ResponseWriter, r *http.Request) {
		requests++
		if sent := r.Header.Get("Authorization") == "Bearer secret"; sent != (r.URL.Host == "hub.test") {
			t.Errorf("token sent to %s: %t", r.URL.Host, sent)
		}
		serveModel(w, r)
	})
	c.Token = "secret"
	progress := map[string]int64{}
	c.Progress = func(file string, done, _ int64) { progress[file] = done }

	dir, err := c.Fetch(t.Context(), model, "", files)
	if want := filepath.Join(c.CacheDir, "models--owner--model", "snapshots", "abc123"); dir != want || err != nil {
		t.Fatalf("got %q, %v; want %q", dir, err, want)
	}
	want := map[string]string{
		"refs/main":                         "abc123",
		"snapshots/abc123/pool/config.json": "content of config.json",
		"snapshots/abc123/weights":          "content of weights",
	}
	if got := cached(t, c); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the cache holds %v, want %v", got, want)
	}
	if got := progress["weights"]; got != 18 {
		t.Errorf("progress ended at %d bytes, want 18", got)
	}

	requests = 0
	for _, c.Offline = range []bool{false, true} {
		if again, err := c.Fetch(t.Context(), model, "", files); again != dir || err != nil || requests > 0 {
			t.Errorf("offline %t: got %q, %v after %d requests", c.Offline, again, err, requests)
		}
	}
}

func TestFetchKeepsToThePinWhenMainMoves(t *testing.T) {
	c := newClient(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/resolve/main/") {
			fmt.Fprint(w, "new ")
		}
		fmt.Fprint(w, "content of ", path.Base(r.URL.Path))
	})
	// Another program has fetched the new main branch.
	if _, err := c.Fetch(t.Context(), model, "", []File{files[0], {Name: "weights"}}); err != nil {
		t.Fatal(err)
	}
	for _, c.Offline = range []bool{false, true} {
		dir, err := c.Fetch(t.Context(), model, "pin", files)
		if got := cached(t, c); filepath.Base(dir) != "pin" || err != nil ||
			got["snapshots/pin/weights"] != "content of weights" || got["refs/main"] != "main" {
			t.Errorf("offline %t: got %q, %v and the cache %v", c.Offline, dir, err, got)
		}
	}
}

func TestFetchFromAMirrorThatLacksThePin(t *testing.T) {
	c := newClient(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/resolve/pin/") {
			http.NotFound(w, r)
			return
		}
		serveModel(w, r)
	})
	for _, c.Offline = range []bool{false, true} {
		if dir, err := c.Fetch(t.Context(), model, "pin", files); filepath.Base(dir) != "abc123" || err != nil {
			t.Errorf("offline %t: got %q, %v", c.Offline, dir, err)
		}
	}
}

func TestFetchFromAPlainFileServer(t *testing.T) {
	for _, commit := range []string{"", "../../elsewhere"} {
		c := newClient(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Repo-Commit", commit)
			fmt.Fprint(w, "content of ", path.Base(r.URL.Path))
		})
		if _, err := c.Fetch(t.Context(), model, "", files); err != nil || cached(t, c)["snapshots/main/weights"] == "" {
			t.Errorf("commit %q: got %v and the cache %v", commit, err, cached(t, c))
		}
	}
}

func TestFailedFetchSaysWhyAndKeepsNoBadFile(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	text := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	}
	for want, hub := range map[string]http.HandlerFunc{
		"HF_TOKEN":        status(http.StatusUnauthorized),
		"404 Not Found":   status(http.StatusNotFound),
		"try again later": status(http.StatusBadGateway),
		"a web page":      text("<html>Sign in to use this network"),
		"SHA-256":         text("other weights"),
		"unexpected EOF": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "content")
		},
	} {
		t.Run(want, func(t *testing.T) {
			server := httptest.NewServer(hub)
			defer server.Close()
			c := &Client{Endpoint: server.URL, CacheDir: t.TempDir(), HTTP: server.Client()}
			if _, err := c.Fetch(t.Context(), model, "", files[1:]); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			if left := cached(t, c); len(left) > 0 {
				t.Errorf("left %v", left)
			}
		})
	}
}

func TestFetchStopsAtAFailedCheck(t *testing.T) {
	c := newClient(t, serveModel)
	peek := func(io.Reader) error { return errors.ErrUnsupported }
	_, err := c.Fetch(t.Context(), model, "", []File{{Name: "config", Peek: peek}, files[1]})
	if !errors.Is(err, errors.ErrUnsupported) || len(cached(t, c)) > 0 {
		t.Errorf("got %v and the cache %v", err, cached(t, c))
	}
}

func TestFetchOffline(t *testing.T) {
	c := newClient(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was made") })
	c.Offline = true
	if _, err := c.Fetch(t.Context(), model, "", files); err == nil || !strings.Contains(err.Error(), "HF_HUB_OFFLINE") {
		t.Errorf("got %v", err)
	}
}

func TestFetchRemovesAbandonedDownloads(t *testing.T) {
	c := newClient(t, serveModel)
	dir := filepath.Join(c.CacheDir, "models--owner--model", "snapshots", "abc123")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	ages := map[string]time.Duration{"old.incomplete": time.Hour, "live.incomplete": 0, "old": time.Hour}
	for name, age := range ages {
		path, written := filepath.Join(dir, name), time.Now().Add(-age)
		if err := errors.Join(os.WriteFile(path, []byte("x"), 0o644), os.Chtimes(path, written, written)); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := c.Fetch(t.Context(), model, "", files); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"old.incomplete": "", "live.incomplete": "x", "old": "x"} {
		if got := cached(t, c)["snapshots/abc123/"+name]; got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

// trickle answers with a byte after each gap.
type trickle time.Duration

func (gap trickle) RoundTrip(r *http.Request) (*http.Response, error) {
	body, w := io.Pipe()
	go func() {
		for _, b := range []byte("content of weights") {
			select {
			case <-time.After(time.Duration(gap)):
				_, _ = w.Write([]byte{b})
			case <-r.Context().Done():
				w.CloseWithError(context.Cause(r.Context()))
			}
		}
		w.Close()
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body, Request: r}, nil
}

func TestFetchBearsSlownessButNotAStall(t *testing.T) {
	for gap, want := range map[time.Duration]error{stallTimeout - time.Second: nil, time.Hour: errStalled} {
		synctest.Test(t, func(t *testing.T) {
			c := newClient(t, nil)
			c.HTTP = &http.Client{Transport: trickle(gap)}
			if _, err := c.Fetch(t.Context(), model, "", files[1:]); !errors.Is(err, want) {
				t.Errorf("a byte every %v: got %v, want %v", gap, err, want)
			}
		})
	}
}

func TestFromEnvironment(t *testing.T) {
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"} {
		t.Setenv(name, "")
	}
	if _, err := FromEnvironment(); err == nil || !strings.Contains(err.Error(), "HF_HOME") {
		t.Errorf("with no home: got %v", err)
	}
	t.Setenv("USERPROFILE", "/home")
	t.Setenv("HF_ENDPOINT", "http://mirror.test/")
	t.Setenv("HF_TOKEN", "secret\n")
	t.Setenv("HF_HUB_OFFLINE", "True")
	for _, step := range []struct{ name, value, want string }{ // each outranks those before it
		{"HOME", "/home", "/home/.cache/huggingface/hub"},
		{"XDG_CACHE_HOME", "/xdg", "/xdg/huggingface/hub"},
		{"HF_HOME", "/hf", "/hf/hub"},
		{"HF_HUB_CACHE", "/models", "/models"},
	} {
		t.Setenv(step.name, step.value)
		c, err := FromEnvironment()
		if err != nil {
			t.Fatal(err)
		}
		if filepath.ToSlash(c.CacheDir) != step.want || c.Endpoint != "http://mirror.test" ||
			c.Token != "secret" || !c.Offline {
			t.Errorf("with %s: got %+v", step.name, c)
		}
	}
}
