package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/testenv"
)

// A runningProxy is the command, in this process, before a backend on a real socket.
type runningProxy struct {
	t             *testing.T
	url, announce string
	backend       *httptest.Server
	log           lockedText
	stop          func() (exitCode int)
}

func startProxy(t *testing.T, backend http.HandlerFunc, flags ...string) *runningProxy {
	p := &runningProxy{t: t, backend: httptest.NewServer(backend)}
	t.Cleanup(p.backend.Close)
	stdout, printed := io.Pipe()
	root := newRootCommand()
	root.SetArgs(append([]string{
		"proxy", "--upstream", p.backend.URL, "--addr", "127.0.0.1:0", "--announce-addr", "127.0.0.1:0",
	}, flags...))
	root.SetOut(printed)
	root.SetErr(&p.log)
	ctx, cancel := context.WithCancel(t.Context())
	exited := make(chan int, 1)
	go func() {
		defer printed.Close()
		exited <- execute(ctx, root)
	}()
	p.stop = sync.OnceValue(func() int { cancel(); return <-exited })
	t.Cleanup(func() { p.stop() })
	_, err := fmt.Fscanf(bufio.NewReader(stdout), "Serving on %s\nAnnounce changes at %s\n", &p.url, &p.announce)
	testenv.Check(t, err)
	return p
}

// send returns a reply as text: its status, header and body. Each request has a connection of its
// own, so that the test's client never sends one twice.
func (p *runningProxy) send(method, url string, headers ...string) string {
	req, _ := http.NewRequest(method, url, nil)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Add(headers[i], headers[i+1])
	}
	res, err := (&http.Transport{DisableKeepAlives: true, DisableCompression: true}).RoundTrip(req)
	if err != nil {
		return err.Error()
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	return fmt.Sprintf("status %d %v %s %v", res.StatusCode, res.Header, body, err)
}

func (p *runningProxy) awaitFigure(line string) {
	testenv.Eventually(p.t, line, func() bool { return strings.Contains(p.send("GET", p.announce+"/metrics"), line+"\n") })
}

// wantText checks that got has each part, or lacks it if it begins with !.
func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text, absent := strings.CutPrefix(part, "!"); strings.Contains(got, text) == absent {
			t.Errorf("want %q in %s", part, got)
		}
	}
}

func TestProxyHoldsUntilAnAnnouncementOrAShutdown(t *testing.T) {
	var goals atomic.Int32
	p := startProxy(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("ETag", fmt.Sprint(goals.Load()))
	}, "--public", "/games/{id}", "--refresh", "1h")
	replies := make(chan string)
	hold := func(path, tag string) {
		replies <- p.send("GET", p.url+path, "Prefer", "wait=25", "If-None-Match", tag)
	}

	go hold("/games/7", "0")
	go hold("/games/7/mine", "0")
	p.awaitFigure("bide_proxy_polls_held 2")
	goals.Add(1)
	wantText(t, p.send("GET", p.announce+"/games/7"), "status 405")
	wantText(t, p.send("POST", p.announce+"/games/*"), "status 204")
	wantText(t, <-replies, "status 200", "Etag:[1]")
	wantText(t, <-replies, "status 200", "Etag:[1]")
	for _, figure := range []string{
		`polls_total{code="200"} 2`, `backend_reads_total{kind="public"} 2`, `backend_reads_total{kind="private"} 2`,
		"hold_seconds_count 2", "hint_seconds_count 2", "announcements_total 1",
	} {
		p.awaitFigure("bide_proxy_" + figure)
	}

	go hold("/games/7", "1")
	p.awaitFigure("bide_proxy_polls_held 1")
	if code := p.stop(); code != exitDone {
		t.Errorf("exit %d", code)
	}
	wantText(t, <-replies, "status 304")
}

func TestProxyPassesARequestOnAsItCame(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Content-Type"] = nil
		fmt.Fprintln(w, "<html>", r.Host, r.RequestURI, r.TransferEncoding, r.Header)
	}
	claims := []string{"X-Forwarded-For", "198.51.100.7", "X_Forwarded_Port", "1", "X-Real-Ip", "198.51.100.7"}
	p := startProxy(t, echo, "--public", "/open/")
	host := strings.TrimPrefix(p.url, "http://")
	wantText(t, p.send("GET", p.url+"/a%2Fb/../c?d;e"), host+" /a%2Fb/../c?d;e [] ",
		"X-Forwarded-For:[127.0.0.1]", "X-Forwarded-Host:["+host, "!Content-Type", "!Accept-Encoding")
	wantText(t, p.send("POST", p.url, claims...), " [] ", "X-Forwarded-For:[198.51.100.7]", "!X-Forwarded-Proto")
	wantText(t, p.send("GET", p.url+"/open/a", claims...), "X-Forwarded-For:[203.0.113.0]", "!198.51.100.7")
	wantText(t, p.send("GET", p.url+"/b/../open/a"), "!Cache-Status")

	p = startProxy(t, echo, "--trusted-proxy", "10.0.0.0/8")
	wantText(t, p.send("GET", p.url, claims...), "X-Forwarded-For:[127.0.0.1]", "X-Forwarded-Proto:[http]", "!198.51", "!X_")
}

func TestProxySendsARequestOnceThoughItsConnectionDrops(t *testing.T) {
	var uses atomic.Int32
	p := startProxy(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/once" {
			uses.Add(1)
			panic(http.ErrAbortHandler)
		}
	})
	for _, prefer := range []string{"", "wait=1"} {
		p.send("GET", p.url) // the transport would resend only on a connection that it has used
		wantText(t, p.send("GET", p.url+"/once", "Prefer", prefer), "status 502")
	}
	if n := uses.Load(); n != 2 {
		t.Errorf("2 requests reached the backend %d times", n)
	}
}

func TestProxySaysWhatIsWrongWithItsBackend(t *testing.T) {
	p := startProxy(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "half")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}, "--public", "/open")
	wantText(t, p.send("GET", p.url+"/open"), "status 502", "backend_cut_off")
	wantText(t, p.send("GET", p.url+"/page"), "EOF")

	p.backend.Close()
	for _, path := range []string{"/open", "/page"} {
		wantText(t, p.send("GET", p.url+path), "status 502", "application/problem+json", "The backend is down")
	}
	p.stop()
	wantText(t, p.log.String(), "cannot reach the backend", p.backend.URL)
}

func TestProxyStreamsEventsOnAPublicPathUntilShutdown(t *testing.T) {
	p := startProxy(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintln(w, "data: goal")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}, "--public", "/")
	res, err := http.Get(p.url)
	testenv.Check(t, err)
	defer res.Body.Close()
	events := bufio.NewReader(res.Body)
	first, _ := events.ReadString('\n')
	p.stop()
	if _, err := events.ReadString('\n'); first != "data: goal\n" || err == nil {
		t.Errorf("got %q, and then %v", first, err)
	}
}

func TestProxyRefusesWrongFlags(t *testing.T) {
	own := testenv.FreeAddr(t)
	for want, flags := range map[string][]string{
		"the backend's URL":  {"--upstream", "localhost:5000"},
		"the proxy itself":   {"--upstream", "http://" + own, "--addr", own},
		"needs a pattern":    {"--public", "score"},
		"only a GET":         {"--public", "POST /score"},
		"has no *":           {"--public", "/games/*"},
		"the path alone":     {"--public", "/score?game=1"},
		"in braces":          {"--public", "/games/:id"},
		"repeat the flag":    {"--public", "/score,/news"},
		"invalid port":       {"--upstream", "http://127.0.0.1:99999"},
		"not the backend's":  {"--upstream", "http://" + own, "--addr", "127.0.0.1:0", "--announce-addr", own},
		"at least 100ms":     {"--refresh", "1ms"},
		"not be negative":    {"--refresh", "-1s"},
		"at least 1":         {"--max-reads", "0"},
		"or a network":       {"--trusted-proxy", "nginx"},
		"is not an address ": {"--addr", "8000"},
	} {
		args := append([]string{"proxy", "--upstream", "http://backend.test"}, flags...)
		runAgainst(t.Context(), nil, args...).want(t, exitUsage, "", want)
	}
}
