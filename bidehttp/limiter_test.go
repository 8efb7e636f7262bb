package bidehttp

import (
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func limitedCall(l *Limiter, method, peer string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, "/", nil), httptest.NewRecorder()
	r.RemoteAddr = peer
	l.Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, r)
	return w
}

func allowedOf(l *Limiter, requests int, peer string) (allowed int) {
	for range requests {
		if limitedCall(l, "GET", peer).Code == http.StatusOK {
			allowed++
		}
	}
	return allowed
}

func TestLimiterRefusesUntilItsHintHasPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const peer = "192.0.2.1:1"
		var observed Event
		l := &Limiter{Rate: 4, Observe: func(e Event) { observed = e }}
		if got := allowedOf(l, 100, peer); got != 8 {
			t.Errorf("a burst of %d was allowed, want 8", got)
		}
		w := limitedCall(l, "GET", peer)
		hint := readHint(w.Header())
		if w.Code != http.StatusTooManyRequests || hint != 250*time.Millisecond || observed.Hint != hint ||
			!strings.Contains(w.Body.String(), `"rate_limited"`) {
			t.Errorf("got %d with hint %v and %s; observed %+v", w.Code, hint, w.Body, observed)
		}
		if limitedCall(l, "OPTIONS", peer).Code != http.StatusOK {
			t.Error("a preflight was refused")
		}
		time.Sleep(hint)
		if got := allowedOf(l, 100, peer); got != 1 {
			t.Errorf("%d were allowed after the hint, want 1", got)
		}
	})
}

func TestLimiterSettings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for l, want := range map[*Limiter]int{
			{}: 100, {Rate: 0.1}: 1, {Rate: 1e-30}: 1, {Rate: 1, Burst: 5}: 5, {Rate: 1, Burst: math.MaxInt}: 100,
			{Rate: -1}: 100, {Rate: math.NaN()}: 100, {Rate: math.Inf(1)}: 100, {Rate: 5, Burst: -1}: 1,
		} {
			if got := allowedOf(l, 100, "192.0.2.1:1"); got != want {
				t.Errorf("rate %v, burst %d: %d were allowed, want %d", l.Rate, l.Burst, got, want)
			}
		}
	})
}

func TestLimiterTellsClientsApart(t *testing.T) {
	for peers, same := range map[[2]string]bool{
		{"192.0.2.1:1", "192.0.2.1:2"}:              true,
		{"192.0.2.1:1", "[::ffff:192.0.2.1]:2"}:     true,
		{"192.0.2.1:1", "192.0.2.2:1"}:              false,
		{"[2001:db8::1]:1", "[2001:db8::2%eth0]:1"}: true,
		{"[2001:db8::1]:1", "[2001:db8:0:1::1]:1"}:  false,
		{"192.0.2.1", "192.0.2.2"}:                  false,
		{"2001:db8::1", "2001:db8:0:1::1"}:          false,
	} {
		l := &Limiter{Rate: 1e-6}
		if got := allowedOf(l, 1, peers[0])+allowedOf(l, 1, peers[1]) == 1; got != same {
			t.Errorf("%q count as one client: %v, want %v", peers, got, same)
		}
	}
}

func TestLimiterKeepsABusyClientAmongCountlessOthers(t *testing.T) {
	l := &Limiter{Rate: 1e-6}
	l.init()
	l.take("busy")
	for i := range 3 * limiterGeneration {
		if l.take(strconv.Itoa(i)); i%1000 == 0 && l.take("busy") <= 0 {
			t.Fatalf("it was forgotten after %d others", i)
		}
	}
	if n := len(l.recent) + len(l.older); n > 2*limiterGeneration {
		t.Errorf("%d clients are remembered", n)
	}
}
