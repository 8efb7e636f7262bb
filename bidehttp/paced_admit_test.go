package bidehttp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide/bidehttp"
)

// blocked paces next behind a door that is shut until open is called. It returns once the Pacer has
// noticed, so that the next poll finds no room. The door must be opened before the test ends.
func blocked(pacer *bidehttp.Pacer, next http.Handler) (h http.Handler, open func()) {
	door := make(chan struct{})
	h = pacer.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-door
		next.ServeHTTP(w, r)
	}))
	for range 20 {
		go ask(h, "GET /")
	}
	time.Sleep(time.Minute)
	go ask(h, "GET /") // one is let in now and then, to show whether the handler is back
	synctest.Wait()
	return h, func() { close(door) }
}

var nothing = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})

func TestPacerParksAPollUntilThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var parkedFor atomic.Int64
		pacer := bidehttp.Pacer{Observe: func(e bidehttp.Event) { parkedFor.Add(int64(e.Parked)) }}
		h, open := blocked(&pacer, nothing)
		time.AfterFunc(time.Second, func() {
			if load := pacer.Load(); load.Parked != 1 {
				t.Errorf("load is %+v, want one parked", load)
			}
			open()
		})
		ask(h, "GET /").want(t, 200, time.Second, "Retry-After: 2")
		if got := time.Duration(parkedFor.Load()); got != time.Second {
			t.Errorf("the events say that polls were parked for %v", got)
		}
	})
}

func TestPacerParksAPollForAsLongAsItMayWait(t *testing.T) {
	for name, tc := range map[string]struct {
		pacer  *bidehttp.Pacer
		prefer string
		want   time.Duration
	}{
		"no offer":      {&bidehttp.Pacer{}, "", 1200 * time.Millisecond},
		"long interval": {&bidehttp.Pacer{Interval: time.Hour}, "", 6 * time.Second},
		"an offer":      {&bidehttp.Pacer{}, "wait=4", 4 * time.Second},
		"past MaxHold":  {&bidehttp.Pacer{MaxHold: 3 * time.Second}, "wait=999", 3 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h, open := blocked(tc.pacer, nothing)
				defer open()
				res := ask(h, "GET /", "Prefer: "+tc.prefer).want(t, 503, tc.want, "overloaded")
				if load := tc.pacer.Load(); load.Parked != 0 || res.Header().Get("Retry-After") == "" {
					t.Errorf("load %+v and header %v, want none parked, and a hint", load, res.Header())
				}
			})
		})
	}
}

func TestPacerTakesTheTimeParkedOffAHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resource, held := unchanging()
		h, open := blocked(new(bidehttp.Pacer), resource)
		time.AfterFunc(5*time.Second, open)
		ask(h, "GET /", held...).want(t, 304, 20*time.Second)
	})
}

func TestAParkedPollLeavesWithItsClientOrAtDrain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pacer bidehttp.Pacer
		h, open := blocked(&pacer, nothing)
		defer open()

		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		start := time.Now()
		h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
		if took := time.Since(start); took != 100*time.Millisecond {
			t.Errorf("a poll whose client had gone stayed for %v", took)
		}

		time.AfterFunc(time.Second, pacer.Drain)
		ask(h, "GET /", "Prefer: wait=20").want(t, 503, time.Second)
		ask(h, "GET /", "Prefer: wait=20").want(t, 503, 0)
	})
}

func TestPacerParksNoMoreThanMaxHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, open := blocked(&bidehttp.Pacer{MaxHeld: 3}, nothing)
		defer open()
		for range 3 {
			go ask(h, "GET /")
		}
		synctest.Wait()
		ask(h, "GET /").want(t, 503, 0)
	})
}
