// Package frameworks tests bide proxy before real, unchanged applications: one in Flask, one in Express,
// and the Python example. A test skips if what it needs is absent. To install that:
//
//	pip install -r testdata/requirements.txt    # in the Python that BIDE_BENCH_PYTHON names, or python3
//	npm ci --prefix testdata
package frameworks

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/testenv"
	"github.com/bide/bide/internal/testkit"
)

func TestMain(m *testing.M) {
	defer testenv.RemoveBinary()
	m.Run()
}

func TestApplications(t *testing.T) {
	client := filepath.Join(testkit.Root(), "examples", "newsfeed", "page", "bide.min.js")
	for name, command := range map[string]func(*testing.T) []string{
		"Flask":   func(t *testing.T) []string { return []string{python(t, "flask_sock"), "testdata/flask_app.py"} },
		"Express": func(t *testing.T) []string { return []string{node(t), "testdata/express_app.mjs"} },
	} {
		t.Run(name, func(t *testing.T) {
			app := startApp(t, func(port string) []string { return append(command(t), port, client) })
			// With so long a refresh, a public reply is renewed only for a writer.
			site := testenv.Proxy(t, app, "--public", "/open/", "--refresh", "1h")
			t.Run("users", func(t *testing.T) { testUsers(t, site) })
			t.Run("upload", func(t *testing.T) { testUpload(t, site) })
			t.Run("events", func(t *testing.T) { testEvents(t, site) })
			t.Run("browser", func(t *testing.T) { browse(t, "notes", site) })
		})
	}
}

func TestTheScoreboardExample(t *testing.T) {
	announce := testenv.FreeAddr(t)
	app := startApp(t, func(port string) []string {
		script := filepath.Join(testkit.Root(), "examples", "scoreboard", "app.py")
		return []string{python(t, "http.server"), script, "--port", port, "--announce", "http://" + announce}
	})
	site := testenv.Proxy(t, app, "--public", "/score", "--announce-addr", announce)
	browse(t, "scoreboard", site)
	newUser(t, "http://"+announce).wantGet("/metrics", http.StatusOK, "bide_proxy_announcements_total 1")
}

// testUsers has 20 users on the same URLs at once, half with cookies and half with tokens.
func testUsers(t *testing.T, site string) {
	const users = 20
	newUser(t, site).wantGet("/open/greeting", http.StatusOK, `"guest"`) // which nobody else may then get
	newUser(t, site).wantGet("/open/count", http.StatusOK, `"notes":0`)
	var all sync.WaitGroup
	for i := range users {
		all.Go(func() {
			u, name := newUser(t, site), fmt.Sprint("user", i)
			u.wantGet("/note", http.StatusUnauthorized, "")
			if i%2 == 0 {
				u.post("/sign-in", url.Values{"user": {name}})
			} else {
				u.header.Set("Authorization", "Bearer "+name)
			}
			u.wantGet("/open/greeting", http.StatusOK, `"`+name+`"`)

			type note struct{ User, Text string }
			e := bidehttp.Endpoint{URL: site + "/note", Header: u.header, Client: u.client}
			last := note{name, "by " + name}
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
			defer cancel()
			for r, err := range bide.Watch(ctx, bidehttp.Get(e, func(n note) bool { return n == last }), bide.Policy{}) {
				if err != nil || r.Value.User != name {
					t.Errorf("%s got %v, %v", name, r.Value, err)
					return
				}
				if r.Value.Text == "" {
					all.Go(func() { u.post("/note", url.Values{"text": {last.Text}}) })
				}
			}
			if i%2 == 0 {
				u.post("/sign-out", nil)
				u.wantGet("/note", http.StatusUnauthorized, "")
			}
		})
	}
	all.Wait()
	newUser(t, site).wantGet("/open/count", http.StatusOK, fmt.Sprint(`"notes":`, users))
}

func testUpload(t *testing.T, site string) {
	content := []byte(strings.Repeat("0123456789abcdef", 1<<19))
	u := newUser(t, site)
	u.post("/sign-in", url.Values{"user": {"ann"}})
	contentType, body := testenv.Form("large.bin", content)
	u.header.Set("Content-Type", contentType)
	if _, got := u.send(http.MethodPost, "/upload", string(body)); got != fmt.Sprintf("%x", sha256.Sum256(content)) {
		t.Errorf("got %s", got)
	}
}

// testEvents reads a stream on a public path as curl would, with nothing to say that it is one.
func testEvents(t *testing.T, site string) {
	res, err := http.Get(site + "/open/events")
	testenv.Check(t, err)
	defer res.Body.Close()
	for lines := bufio.NewScanner(res.Body); lines.Text() != "data: 3"; {
		if !lines.Scan() {
			t.Fatalf("the stream ended: %v", lines.Err())
		}
	}
}

type user struct {
	t      *testing.T
	site   string
	client *http.Client
	header http.Header
}

func newUser(t *testing.T, site string) *user {
	jar, _ := cookiejar.New(nil) // which cannot fail
	return &user{t, site, &http.Client{Jar: jar}, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}}
}

// send asks as a poll, which only a GET can be.
func (u *user) send(method, path, body string) (status int, reply string) {
	req, _ := http.NewRequest(method, u.site+path, strings.NewReader(body))
	req.Header = u.header.Clone()
	req.Header.Set("Prefer", "wait=0")
	res, err := u.client.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer res.Body.Close()
	text, _ := io.ReadAll(res.Body) // a part will not match
	return res.StatusCode, string(text)
}

func (u *user) post(path string, form url.Values) {
	if status, reply := u.send(http.MethodPost, path, form.Encode()); status/100 != 2 {
		u.t.Errorf("POST %s: %d %s", path, status, reply)
	}
}

func (u *user) wantGet(path string, status int, text string) {
	if got, reply := u.send(http.MethodGet, path, ""); got != status || !strings.Contains(reply, text) {
		u.t.Errorf("GET %s: got %d %s, want %d with %s", path, got, reply, status, text)
	}
}

func python(t *testing.T, module string) string {
	path := testkit.Program(t, cmp.Or(os.Getenv("BIDE_BENCH_PYTHON"), "python3"))
	if exec.Command(path, "-c", "import "+module).Run() != nil {
		t.Skipf("needs %s in %s", module, path)
	}
	return path
}

func node(t *testing.T) string {
	if _, err := os.Stat("testdata/node_modules"); err != nil {
		t.Skip("needs npm ci in testdata")
	}
	return testkit.Program(t, "node")
}

// startApp runs an application on a free port until the test ends, and returns its URL.
func startApp(t *testing.T, command func(port string) []string) string {
	addr := testenv.FreeAddr(t)
	args := command(addr[strings.LastIndex(addr, ":")+1:])
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Stderr = &log
	testenv.Check(t, cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Log(&log)
		}
	})
	testenv.Eventually(t, "the application answers", func() bool {
		status, _ := newUser(t, "http://"+addr).send(http.MethodGet, "/", "")
		return status == http.StatusOK
	})
	return "http://" + addr
}

func browse(t *testing.T, scenario, site string) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, node(t), "testdata/browser.mjs", testkit.Program(t, "chromium"), scenario, site)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
