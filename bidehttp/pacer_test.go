package bidehttp_test

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide/bidehttp"
)

// The pacer's figures are tested in internal/sim. These tests are of what it does to HTTP.

func pacedCall(h http.Handler, method string, header ...string) (status int, hint time.Duration) {
	r, w := httptest.NewRequest(method, "/", nil), httptest.NewRecorder()
	for pair := range slices.Chunk(header, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	h.ServeHTTP(w, r)
	ms, _ := strconv.Atoi(w.Result().Header.Get("Retry-After-Ms"))
	return w.Code, time.Duration(ms) * time.Millisecond
}

func TestPacerHintsForAnyHandler(t *testing.T) {
	answering := func(status int, header ...string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			if header != nil {
				w.Header().Set(header[0], header[1])
			}
			w.WriteHeader(status)
		}
	}
	const usual = 2 * time.Second
	for name, tc := range map[string]struct {
		method  string
		handler http.HandlerFunc
		want    time.Duration
	}{
		"writes nothing":  {"GET", func(http.ResponseWriter, *http.Request) {}, usual},
		"writes a body":   {"GET", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "x") }, usual},
		"flushes first":   {"GET", func(w http.ResponseWriter, _ *http.Request) { w.(http.Flusher).Flush() }, usual},
		"accepted":        {"POST", answering(202), usual},
		"unchanged":       {"GET", answering(304), usual},
		"not found":       {"GET", answering(404), 0},
		"backend is down": {"GET", answering(503), 0},
		"preflight":       {"OPTIONS", answering(200), 0},
		"own hint longer": {"GET", answering(503, "Retry-After", "60"), time.Minute},
		"own hint less":   {"GET", answering(429, "Retry-After", "1"), usual},
	} {
		if _, got := pacedCall(new(bidehttp.Pacer).Wrap(tc.handler), tc.method); got != tc.want {
			t.Errorf("%s: the hint is %v, want %v", name, got, tc.want)
		}
	}
}

func TestPacerLetsAHandlerControlItsConnection(t *testing.T) {
	var pacer bidehttp.Pacer
	server := httptest.NewServer(pacer.Wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if err := http.NewResponseController(w).SetWriteDeadline(time.Time{}); err != nil {
			t.Error(err)
		}
		conn, _, err := w.(http.Hijacker).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nServing: %d\r\n\r\n", pacer.Load().Serving)
	})))
	defer server.Close()
	res, err := http.Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	if got := res.Header.Get("Serving"); got != "0" {
		t.Errorf("%q requests count as being served after a hijack", got)
	}
}

func TestPacerSurvivesAPanic(t *testing.T) {
	var event bidehttp.Event
	pacer := bidehttp.Pacer{Observe: func(e bidehttp.Event) { event = e }}
	defer func() {
		if recover() == nil || event.Status != http.StatusInternalServerError || pacer.Load().Serving != 0 {
			t.Errorf("event %+v and load %+v, want the panic, a 500 and nothing being served", event, pacer.Load())
		}
	}()
	pacedCall(pacer.Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("bug") })), "GET")
}

func TestPacerFindsTheCapacityAndLetsGoAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		workers := make(chan struct{}, 2) // 100 requests a second
		pacer := bidehttp.Pacer{Interval: time.Second}
		h := pacer.Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			workers <- struct{}{}
			time.Sleep(20 * time.Millisecond)
			<-workers
		}))
		var clients sync.WaitGroup
		end := time.Now().Add(12 * time.Second)
		for range 200 {
			clients.Go(func() {
				for time.Now().Before(end) {
					_, hint := pacedCall(h, "GET")
					time.Sleep(hint)
				}
			})
			time.Sleep(5 * time.Millisecond)
		}
		time.Sleep(time.Until(end))
		if load := pacer.Load(); load.Capacity < 80 || load.Capacity > 120 || load.Hint < 1700*time.Millisecond {
			t.Errorf("under load: %+v, want a capacity near 100 and a hint near 2.2 s", load)
		}
		clients.Wait()
		time.Sleep(4 * time.Second)
		if load := pacer.Load(); load != (bidehttp.Load{Hint: time.Second}) {
			t.Errorf("at rest: %+v", load)
		}
	})
}

func TestPacerShedsPollsButNotUploadsForAHungHandler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hung := make(chan struct{})
		h := new(bidehttp.Pacer).Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				<-hung
			}
		}))
		for range 100 { // a Pacer that has seen no answer yet waits four intervals
			go pacedCall(h, "GET")
			time.Sleep(100 * time.Millisecond)
		}
		if status, hint := pacedCall(h, "GET"); status != http.StatusServiceUnavailable || hint < 2*time.Second {
			t.Errorf("a poll got %d with hint %v", status, hint)
		}
		if status, _ := pacedCall(h, "POST"); status != http.StatusOK {
			t.Errorf("an upload got %d", status)
		}
		close(hung)
		synctest.Wait()
		if status, _ := pacedCall(h, "GET"); status != http.StatusOK {
			t.Errorf("once the handler was back, a poll got %d", status)
		}
	})
}

// heldCrowd holds requests on a resource whose reads are slow, and returns their events as they end.
func heldCrowd(pacer *bidehttp.Pacer, clients, rounds int) (events chan bidehttp.Event, change func()) {
	resource := &bidehttp.Resource[time.Time]{Read: func(context.Context, string) (time.Time, error) {
		time.Sleep(80 * time.Millisecond)
		return time.Now(), nil
	}}
	events = make(chan bidehttp.Event, clients*rounds)
	h := pacer.Wrap(resource)
	pacer.Observe = func(e bidehttp.Event) { events <- e }
	for range clients {
		go func() {
			for range rounds {
				current := httptest.NewRecorder()
				resource.ServeHTTP(current, httptest.NewRequest(http.MethodGet, "/", nil))
				pacedCall(h, "GET", "Prefer", "wait=25", "If-None-Match", current.Header().Get("ETag"))
			}
		}()
	}
	time.Sleep(time.Second)
	return events, resource.ChangedAll
}

func TestPacerTakesNeitherHoldsNorTheirWakingForLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pacer bidehttp.Pacer
		events, change := heldCrowd(&pacer, 1000, 3)
		for range 3 {
			time.Sleep(10 * time.Second)
			if load := pacer.Load(); load != (bidehttp.Load{Held: 1000, Hint: 2 * time.Second}) {
				t.Fatalf("load is %+v", load)
			}
			change()
			for range 1000 {
				if e := <-events; e.Status != http.StatusOK || e.Hint != 0 || e.Latency != 0 || e.Held < 9*time.Second {
					t.Fatalf("event %+v, want a long hold, no latency and no delay", e)
				}
			}
		}
	})
}

func TestPacerSpreadsThoseItWillNotHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pacer := bidehttp.Pacer{MaxHeld: 200}
		events, _ := heldCrowd(&pacer, 400, 1)
		wantSpread := func(when string) {
			synctest.Wait()
			if len(events) != 200 {
				t.Fatalf("%s: %d were answered, want 200", when, len(events))
			}
			var quarters [4]int
			for range 200 {
				quarters[((<-events).Hint-2*time.Second)/(500*time.Millisecond)]++
			}
			if slices.Min(quarters[:]) < 15 {
				t.Errorf("%s: hints fall in the quarters from 2 s to 4 s as %v", when, quarters)
			}
		}
		wantSpread("past MaxHeld")
		pacer.Drain()
		pacer.Drain()
		wantSpread("after Drain")
	})
}

func TestValidateNamesThePacingFieldAndItsBound(t *testing.T) {
	type settings interface{ Validate() error }
	for want, wrong := range map[string]settings{
		"Pacer.Interval is 5ns, and must be from 1ms": &bidehttp.Pacer{Interval: 5},
		"Pacer.Interval is -1s":                       &bidehttp.Pacer{Interval: -time.Second},
		"Pacer.Interval is 25h":                       &bidehttp.Pacer{Interval: 25 * time.Hour},
		"Pacer.MaxHold is 25ns, and must be at least": &bidehttp.Pacer{MaxHold: 25},
		"Pacer.MaxRate is NaN":                        &bidehttp.Pacer{MaxRate: math.NaN()},
		"Limiter.Rate is 1e-09 a second":              &bidehttp.Limiter{Rate: 1e-9},
		"Limiter.Burst is 5":                          &bidehttp.Limiter{Burst: 5},
	} {
		if err := wrong.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, right := range []settings{
		&bidehttp.Pacer{}, &bidehttp.Pacer{MaxHold: -1, MaxHeld: -1, MaxRate: -1},
		&bidehttp.Limiter{}, &bidehttp.Limiter{Rate: 0.1, Burst: -1},
	} {
		if err := right.Validate(); err != nil {
			t.Error(err)
		}
	}
}

func TestPacerSaturatesAbsurdSettings(t *testing.T) {
	for _, pacer := range []*bidehttp.Pacer{{Interval: math.MaxInt64, MaxRate: 1}, {MaxRate: 1e-300}} {
		_, hint := pacedCall(pacer.Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})), "GET")
		if hint < 2*time.Second || hint > 25*time.Hour {
			t.Errorf("interval %v and rate %v: the hint is %v", pacer.Interval, pacer.MaxRate, hint)
		}
	}
}
