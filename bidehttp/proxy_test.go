package bidehttp_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/internal/testkit"
)

const (
	wait9 = "Prefer: wait=9"
	ms    = time.Millisecond
)

// A front is a Proxy, whose paths under /public are public, with a backend that a test can change.
// A request's address is in its From header.
type front struct {
	http.Handler
	proxy bidehttp.Proxy
	pacer bidehttp.Pacer
	log   strings.Builder

	backend atomic.Pointer[http.HandlerFunc]
	calls   atomic.Int32
}

func withFront(t *testing.T, test func(t *testing.T, f *front)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := new(front)
		f.proxy.Pacer, f.proxy.Logger = &f.pacer, slog.New(slog.NewTextHandler(&f.log, nil))
		f.proxy.Public = func(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/public") }
		proxy := f.proxy.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			f.calls.Add(1)
			(*f.backend.Load())(w, r)
		}))
		f.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if from := r.Header.Get("From"); from != "" {
				r.RemoteAddr = from + ":1234"
			}
			proxy.ServeHTTP(w, r)
		})
		f.serve(says(200, "one"))
		test(t, f)
		time.Sleep(time.Hour) // for reads that have outlived their polls
		if n := f.proxy.HeldBytes(); n != 0 {
			t.Errorf("%d bytes are still counted as held", n)
		}
	})
}

func says(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Add(name, value)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func slowly(d time.Duration, h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if sleep(r.Context(), d) == nil {
			h(w, r)
		}
	}
}

func (f *front) serve(h http.HandlerFunc) { f.backend.Store(&h) }

func (f *front) serveAfter(d time.Duration, h http.HandlerFunc) {
	time.AfterFunc(d, func() { f.serve(h) })
}

// seen returns the validator of what a path now says, and starts the count of calls anew.
func (f *front) seen(path string) string {
	defer f.calls.Store(0)
	return ask(f, "GET "+path, "Prefer: wait=0").validator()
}

// wantCalls checks the calls of the backend since it was last called.
func (f *front) wantCalls(t *testing.T, want int32) {
	t.Helper()
	if got := f.calls.Swap(0); got != want {
		t.Errorf("the backend got %d requests, want %d", got, want)
	}
}

// together runs n clients at once.
func together(n int, client func(i int)) {
	var clients sync.WaitGroup
	for i := range n {
		clients.Go(func() { client(i) })
	}
	clients.Wait()
}

func TestTheZeroProxyHoldsABideClientAndSharesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, requests := time.Now(), 0
		proxy := new(bidehttp.Proxy).Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if time.Since(start) < 9*time.Second {
				w.WriteHeader(http.StatusAccepted)
			}
			fmt.Fprintf(w, `"%s at %v"`, r.Header.Get("User"), time.Since(start))
		}))
		e := bidehttp.Endpoint{URL: "http://jobs.test/7", Header: http.Header{"User": {"ann"}}, Client: testkit.Client(proxy)}
		got, err := bide.Poll(t.Context(), bidehttp.Result[string](e), bide.Policy{Observe: func(bide.Attempt) { requests++ }})
		if !strings.HasPrefix(got, "ann at 9") || err != nil || requests != 2 {
			t.Errorf("got %q, %v after %d requests", got, err, requests)
		}
		ask(proxy, "GET /7", wait9, "User: bob").want(t, 200, 0, "bob", "Cache-Status: bide; fwd=bypass")
	})
}

func TestOnlyPollsAreTouched(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		f.serve(says(200, "one", "Cache-Control: max-age=60"))
		for _, request := range [][]string{
			{"GET /a"}, {"POST /public", wait9}, {"HEAD /public"}, {"GET /public", "Range: bytes=0-1"},
			{"GET /public", "Upgrade: websocket"}, {"GET /public", wait9, "Accept: text/event-stream"},
		} {
			ask(f, request[0], request[1:]...).want(t, 200, 0, "ETag: ", "Retry-After: ", "Cache-Control: max-age=60")
			f.wantCalls(t, 1)
		}
	})
}

func TestAPrivatePollReachesTheBackendAsItsOwnWholeRequest(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		f.serve(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "max-age=5, no-store")
			fmt.Fprint(w, r.RemoteAddr, r.URL, r.Header)
		})
		ask(f, "GET /a?b", "Prefer: wait=9, safe", "Cookie: c", "Accept-Encoding: gzip", `If-None-Match: "x"`).want(t, 200, 0,
			"192.0.2.1:1234/a?b map[Accept-Encoding:[identity] Cookie:[c] Prefer:[safe]]",
			"Cache-Control: private, no-cache, no-store")
	})
}

func TestWhatEndsAHold(t *testing.T) {
	const running, other = "Location: http://example.com/a", "Location: /b"
	for name, c := range map[string]struct {
		first, then http.HandlerFunc // the second takes over after 3 s
		status      int
		took        time.Duration
		parts       []string
	}{
		"nothing":             {says(200, "1"), says(200, "1"), 304, 9 * time.Second, []string{"Preference-Applied: wait=9"}},
		"a changed 200":       {says(200, "1"), says(200, "2"), 200, 4 * time.Second, []string{"2", "Retry-After: 0"}},
		"a changed tag":       {says(200, "1", "ETag: 7"), says(200, "1", "ETag: 77"), 200, 4 * time.Second, []string{"ETag: 77"}},
		"not progress":        {says(202, "1", running), says(202, "2", running), 202, 9 * time.Second, []string{"2"}},
		"a result":            {says(202, "1", "ETag: 7"), says(200, "1", "ETag: 7"), 200, 4 * time.Second, nil},
		"another Location":    {says(202, "1"), says(202, "1", other), 202, 4 * time.Second, []string{other}},
		"a redirect":          {says(202, "1"), says(303, "", other), 303, 4 * time.Second, []string{other, "Retry-After: "}},
		"a cookie":            {says(200, "1"), says(200, "1", "Set-Cookie: a=b"), 304, 4 * time.Second, []string{"Set-Cookie: a=b"}},
		"a revoked key":       {says(200, "1"), says(401, "no", "Set-Cookie: a="), 304, 4 * time.Second, []string{"Set-Cookie: a="}},
		"a refusal":           {says(200, "1"), says(429, "", "Retry-After: 7"), 304, 4 * time.Second, []string{"Retry-After: 7"}},
		"not a hanging read":  {says(200, "1"), slowly(time.Hour, nil), 304, 9500 * ms, nil},
		"a read that is late": {says(200, "1"), slowly(5200*ms, says(200, "2")), 200, 9200 * ms, []string{"2"}},

		"at once, an error":       {says(503, "no"), nil, 503, 0, []string{"no", "ETag: ", "Retry-After: "}},
		"at once, a cookie":       {says(200, "1", "Set-Cookie: a=b"), nil, 304, 0, []string{"Retry-After: 2", "Preference-Applied: "}},
		"at once, a distant hint": {says(202, "1", "Retry-After: 60"), nil, 304, 0, []string{"Retry-After: 60", "Preference-Applied: "}},
		"later, after a hint":     {says(202, "1", "Retry-After: 7"), says(200, "2"), 200, 7 * time.Second, nil},
	} {
		t.Run(name, func(t *testing.T) {
			withFront(t, func(t *testing.T, f *front) {
				f.serve(c.first)
				f.serveAfter(3*time.Second, c.then)
				ask(f, "GET /a", wait9, f.seen("/a")).want(t, c.status, c.took, c.parts...)
			})
		})
	}
}

func TestARequestWithNoTagIsNeverRepeated(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		f.serve(says(202, "1"))
		ask(f, "GET /a", wait9).want(t, 202, 0, "Retry-After: 1")
		f.proxy.Changed("/b") // so it is worth being held soon
		ask(f, "GET /a", wait9).want(t, 202, 0, "Retry-After: 0")
		f.wantCalls(t, 2)
	})
}

func TestAReplyThatAlwaysDiffersIsPolledOnceARefresh(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		f.serve(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, time.Now().UnixNano()) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		src := bidehttp.Get[int64](bidehttp.Endpoint{URL: "http://jobs.test/a", Client: testkit.Client(f)}, nil)
		values := 0
		for range bide.Watch(ctx, src, bide.Policy{}) {
			values++
		}
		if n := f.calls.Load(); values < 25 || n > 33 {
			t.Errorf("%d values and %d reads in a minute", values, n)
		}
	})
}

func TestAnnouncementsWakeTheirPathsAndAreSpaced(t *testing.T) {
	for _, path := range []string{"/a/7", "/public/7"} {
		for _, announced := range []string{path, path[:3] + "*", "*"} {
			withFront(t, func(t *testing.T, f *front) {
				f.proxy.Refresh = 20 * time.Second
				f.serve(says(200, "one", "Retry-After: 8"))
				seen := f.seen(path + "?q")
				go func() {
					time.Sleep(time.Second)
					f.calls.Store(0)
					f.proxy.Changed(path + "7")
					f.proxy.Changed(path + "/*")
					time.Sleep(time.Second)
					for range 250 {
						f.proxy.Changed(announced)
						time.Sleep(ms)
					}
					f.serve(says(200, "two"))
				}()
				ask(f, "GET "+path+"?q", wait9, seen).want(t, 200, 2300*ms, "two")
				f.wantCalls(t, 4)
			})
		}
	}
}

func TestAWriteAnnouncesItsPathAndLocationUnlessItFailed(t *testing.T) {
	for write, want := range map[string]time.Duration{
		"PUT /a/7?200": time.Second, "POST /a/?303": time.Second, "PUT /a/7?409": 2 * time.Second, "PUT /b?200": 2 * time.Second,
	} {
		withFront(t, func(t *testing.T, f *front) {
			seen := f.seen("/a/7")
			time.AfterFunc(time.Second, func() {
				f.serve(func(w http.ResponseWriter, r *http.Request) {
					status := 200
					_, _ = fmt.Sscan(r.URL.RawQuery, &status)
					says(status, "two", "Location: 7")(w, r)
				})
				ask(f, write)
			})
			ask(f, "GET /a/7", wait9, seen).want(t, 200, want)
		})
	}
}

func TestReadsQueueWithNewRequestsAheadOfRepeats(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		var reads peak
		f.proxy.MaxReads = 2
		f.serve(func(w http.ResponseWriter, r *http.Request) {
			reads.add(1)
			defer reads.add(-1)
			slowly(100*ms, says(200, "one"))(w, r)
		})
		seen := f.seen("/a")
		go together(20, func(int) { ask(f, "GET /a", wait9, seen) })
		time.Sleep(1550 * ms)
		f.proxy.ChangedAll()
		synctest.Wait()
		if queued := f.proxy.Stats().Queued; queued != 18 {
			t.Errorf("%d repeats are queued, want 18", queued)
		}
		ask(leavingAfter(10*ms, f), "GET /a", wait9) // it gives up its place
		ask(f, "GET /a", wait9).want(t, 200, 190*ms)
		if most := reads.take(); most != 2 {
			t.Errorf("%d reads at once, want 2", most)
		}
		ask(f, "GET /page").want(t, 200, 100*ms)
	})
}

func TestAReadEndsWithItsClientOrAfter30Seconds(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		var open atomic.Int32
		f.proxy.MaxReads = 1
		f.serve(func(_ http.ResponseWriter, r *http.Request) {
			open.Add(1)
			defer open.Add(-1)
			<-r.Context().Done()
		})
		ask(leavingAfter(time.Second, f), "GET /a", wait9)
		ask(f, "GET /a", wait9).want(t, 504, 30*time.Second, "backend_timeout")
		ask(f, "GET /public").want(t, 504, 30*time.Second, "backend_timeout")
		if synctest.Wait(); open.Load() != 0 {
			t.Errorf("%d reads are still open", open.Load())
		}
		f.wantCalls(t, 3)
	})
}

func TestDrainReleasesAProxysHolds(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		seen := f.seen("/a")
		time.AfterFunc(2500*ms, f.pacer.Drain)
		together(2, func(i int) { ask(f, []string{"GET /a", "GET /public"}[i], wait9, seen).want(t, 304, 2500*ms) })
	})
}

func TestHeldPollsKeepABoundedAmount(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		f.proxy.Refresh = time.Minute
		f.serve(says(202, strings.Repeat("x", 1<<20)))
		held := func(headers ...string) (n int) {
			var clients sync.WaitGroup
			for range 140 {
				clients.Go(func() { ask(f, "GET /public", headers...) })
			}
			synctest.Wait()
			defer clients.Wait()
			return f.pacer.Load().Held
		}
		seen := f.seen("/public")
		known, stale, large := held(wait9, seen), held(wait9, `If-None-Match: "old"`), held(wait9, seen, "Cookie: "+strings.Repeat("x", 1<<20))
		if known != 140 || stale < 64 || stale > 128 || large < 64 || large > 128 {
			t.Errorf("held %d polls that need no body, %d that need 1 MiB, and %d that bring 1 MiB", known, stale, large)
		}
	})
}

func TestACutOffBodyIsA502AndIsNotKept(t *testing.T) {
	for _, cut := range []http.HandlerFunc{
		says(200, "half", "Content-Length: 8"),
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "half"); panic(http.ErrAbortHandler) },
		func(http.ResponseWriter, *http.Request) { panic("oops") },
	} {
		withFront(t, func(t *testing.T, f *front) {
			f.serve(cut)
			ask(f, "GET /a", wait9).want(t, 502, 0, "backend_cut_off")
			ask(f, "GET /public").want(t, 502, 0, "backend_cut_off")
			f.serve(says(200, "whole"))
			ask(f, "GET /public").want(t, 200, 100*ms, "whole")
		})
	}
}

func TestALargeOrOpenBodyIsStreamedToItsOwnClient(t *testing.T) {
	for body, backend := range map[string]http.HandlerFunc{
		strings.Repeat("x", 1<<20+1): says(200, strings.Repeat("x", 1<<20+1)),
		"first, last": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "first, ")
			slowly(time.Minute, says(200, "last"))(w, r)
		},
	} {
		for _, path := range []string{"/a", "/public"} {
			withFront(t, func(t *testing.T, f *front) {
				f.proxy.MaxReads = 1 // a stream must not keep its turn
				f.serve(backend)
				together(3, func(int) {
					res := ask(f, "GET "+path, wait9, "If-None-Match: *")
					if h := res.Header(); res.Body.String() != body || h["Etag"] != nil || h["Retry-After"] != nil || res.took > 62*time.Second {
						t.Errorf("%s gave %d bytes after %v, with %v", path, res.Body.Len(), res.took, h)
					}
				})
				f.wantCalls(t, 3)
			})
		}
	}
}

func TestTheBackendDecidesOnOrigins(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		f.serve(func(w http.ResponseWriter, r *http.Request) {
			if asked := r.Header.Get("Access-Control-Request-Headers"); r.Header.Get("Origin") == "good" && len(asked) <= len("key") {
				says(200, "", "Access-Control-Allow-Origin: good", "Access-Control-Allow-Headers: Key")(w, r)
			}
		})
		const method, asks = "Access-Control-Request-Method: GET", "Access-Control-Request-Headers: if-none-match,key,prefer"
		ask(f, "OPTIONS /a", "Origin: good", method, asks).want(t, 200, 0, "Access-Control-Allow-Headers: Key, If-None-Match, Prefer")
		ask(f, "OPTIONS /a", "Origin: bad", method, asks).want(t, 200, 0, "Access-Control-Allow-Headers: ")
		for _, request := range []string{"GET /a", "GET /public", "POST /a"} {
			exposed := ask(f, request, "Origin: good", wait9).Header().Get("Access-Control-Expose-Headers")
			if !strings.Contains(exposed, "ETag") || !strings.Contains(exposed, "Preference-Applied") {
				t.Errorf("%s exposes %q", request, exposed)
			}
			ask(f, request, "Origin: bad", wait9).want(t, 200, 0, "Access-Control-Allow-Origin: ", "Access-Control-Expose-Headers: ")
		}
	})
}
