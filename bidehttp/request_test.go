package bidehttp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/internal/testkit"
)

func endpointOf(url string, h http.HandlerFunc) bidehttp.Endpoint {
	return bidehttp.Endpoint{URL: url, Client: testkit.Client(h)}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestSecretsInURLsStayOutOfVersionsAndErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := endpointOf("http://me:secret@api.test/a?token=secret", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/b?signature=secret")
			w.WriteHeader(http.StatusAccepted)
			fmt.Fprint(w, len(r.URL.RawQuery))
		})
		for r := range bide.Watch(t.Context(), bidehttp.Get[int](e, nil), bide.Policy{MaxAttempts: 3}) {
			if strings.Contains(r.Version, "secret") {
				t.Errorf("the version is %q", r.Version)
			}
		}

		down := &http.Client{Transport: roundTripper(func(*http.Request) (*http.Response, error) { return nil, io.EOF })}
		for _, url := range []string{
			"http://api.test/a?token=secret&secret", "http://secret@api.test/", "ftp://me:secret@api.test/?k=secret",
			"http://api.test:port/?token=secret", "http://me:secret@api.test:port/", "http://api.test/#token=secret",
		} {
			_, err := bide.Poll(t.Context(), bidehttp.Result[any](bidehttp.Endpoint{URL: url, Client: down}), bide.Policy{})
			if text := fmt.Sprint(err); strings.Contains(text, "secret") || !strings.Contains(text, "api.test") {
				t.Errorf("%s: %v", url, err)
			}
		}
	})
}

func TestATagGoesOnlyToTheURLThatGaveIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log []string
		targets := []string{"/v1", "/v1", "/v2"}
		e := endpointOf("http://api.test/latest", func(w http.ResponseWriter, r *http.Request) {
			log = append(log, r.URL.Path+r.Header.Get("If-None-Match"))
			if r.URL.Path == "/latest" {
				http.Redirect(w, r, targets[0], http.StatusFound)
				targets = targets[1:]
				return
			}
			w.Header().Set("ETag", `"1"`)
			fmt.Fprint(w, 1)
		})
		_, _ = bide.Poll(t.Context(), bidehttp.Get[int](e, nil), bide.Policy{MaxAttempts: 3})
		if got, want := strings.Join(log, " "), `/latest /v1 /latest /v1"1" /latest /v2`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestTheHintOfARedirectIsObeyed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		e := endpointOf("http://api.test/job", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/job" {
				w.Header().Set("Retry-After", "30")
				http.Redirect(w, r, "/result", http.StatusSeeOther)
				return
			}
			fmt.Fprint(w, time.Since(start).Seconds())
		})
		if got, err := bide.Poll(t.Context(), bidehttp.Result[int](e), bide.Steady()); got != 30 || err != nil {
			t.Errorf("asked for the result after %d s; %v", got, err)
		}
	})
}

func TestARedirectToASignInPageIsNoResult(t *testing.T) {
	const page = "<html><h1>Report</h1></html>"
	for _, tc := range []struct {
		target, body string
		signIn       bool
	}{
		{"/accounts/login/?next=/job", page, true},
		{"http://sso.corp.test/start", page, true},
		{"/welcome", `<html><input name=p type="password"></html>`, true},
		{"/login", `{"message": "Please sign in"}`, true},
		{"/reports/7", page, false},
		{"/auth/exports/logins.csv", "a,b", false},
	} {
		e := endpointOf("http://api.test/job", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/job" {
				http.Redirect(w, r, tc.target, http.StatusFound)
				return
			}
			fmt.Fprint(w, tc.body)
		})
		_, err := bide.Poll(t.Context(), bidehttp.Result[[]byte](e), bide.Policy{})
		path, _, _ := strings.Cut(tc.target, "?")
		if named := errors.Is(err, bide.ErrPermanent) && strings.Contains(err.Error(), path); named != tc.signIn {
			t.Errorf("%s: got %v", tc.target, err)
		}
	}
}

func TestCookiesAndTheURLsUserStayOnTheFirstOrigin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log []string
		e := endpointOf("http://me:pw@api.test/job?token=1", func(w http.ResponseWriter, r *http.Request) {
			user, _, _ := r.BasicAuth()
			log = append(log, fmt.Sprintf("%s %s %s", r.URL.Path, user, r.Header.Get("Cookie")))
			switch r.URL.Path {
			case "/job":
				http.SetCookie(w, &http.Cookie{Name: "node", Value: "7"})
				w.Header().Set("Location", "http://api.test/status")
				w.WriteHeader(http.StatusAccepted)
			case "/status":
				http.Redirect(w, r, "http://api.test:81/file", http.StatusFound)
			default:
				fmt.Fprint(w, r.Referer())
			}
		})
		referer, err := bide.Poll(t.Context(), bidehttp.Result[[]byte](e), bide.Policy{})
		if got, want := strings.Join(log, "|"), "/job me |/status me node=7|/file  "; got != want || len(referer) > 0 || err != nil {
			t.Errorf("got %q, want %q; referer %q; %v", got, want, referer, err)
		}
	})
}

func TestAPollByPostSendsItsBodyEveryTimeAndNoTag(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log []string
		e := endpointOf("http://api.test/status", func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			log = append(log, r.Method+string(body)+r.Header.Get("If-None-Match"))
			w.Header().Set("ETag", `"1"`)
			fmt.Fprint(w, len(log))
		})
		e.Method, e.Body = http.MethodPost, []byte("7")
		_, err := bide.Poll(t.Context(), bidehttp.Get(e, func(n int) bool { return n == 2 }), bide.Policy{})
		if got := strings.Join(log, " "); got != "POST7 POST7" || err != nil {
			t.Errorf("got %s, %v", got, err)
		}
	})
}

// trickle is a server whose body comes a byte at a time.
func trickle(bytes int, gap time.Duration) bidehttp.Endpoint {
	return bidehttp.Endpoint{URL: "http://api.test", Client: &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		body, w := io.Pipe()
		go func() {
			for range bytes {
				select {
				case <-time.After(gap):
					_, _ = w.Write([]byte{'x'})
				case <-r.Context().Done():
				}
			}
			w.CloseWithError(context.Cause(r.Context()))
		}()
		return &http.Response{StatusCode: http.StatusOK, Body: body, Request: r}, nil
	})}}
}

func TestABodyIsCutOnlyIfItStallsOrNeverEnds(t *testing.T) {
	for want, e := range map[string]bidehttp.Endpoint{
		"<nil>":           trickle(60, time.Second),
		"request timeout": trickle(2, time.Minute),
		"endless stream":  trickle(1000, time.Second),
	} {
		synctest.Test(t, func(t *testing.T) {
			_, err := bide.Poll(t.Context(), bidehttp.Result[[]byte](e), bide.Policy{MaxErrors: 1})
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}

// A mutedConn loses all that is written to it once muted is set, as a connection does that a NAT forgot.
type mutedConn struct {
	net.Conn
	muted *atomic.Bool
}

func (c mutedConn) Write(p []byte) (int, error) {
	if c.muted.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestAnHTTP2ConnectionThatTimedOutIsNotUsedAgain(t *testing.T) {
	var requests atomic.Int32
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, requests.Add(1)) }))
	s.EnableHTTP2 = true
	s.StartTLS()
	defer s.Close()
	var newest atomic.Pointer[atomic.Bool]
	s.Client().Transport.(*http.Transport).DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		newest.Store(new(atomic.Bool))
		return mutedConn{conn, newest.Load()}, err
	}
	e := bidehttp.Endpoint{URL: s.URL, Client: s.Client()}
	answered := bidehttp.Get(e, func(int) bool { return true })
	if _, err := bide.Poll(t.Context(), answered, bide.Policy{}); err != nil {
		t.Fatal(err)
	}
	newest.Load().Store(true)
	p := bide.Policy{Pace: bide.Pace{Interval: time.Millisecond, MaxInterval: -1}, Hold: -1, RequestTimeout: 200 * time.Millisecond, MaxErrors: 25}
	if _, err := bide.Poll(t.Context(), answered, p); err != nil {
		t.Error(err)
	}
}

func TestAShortHoldIsRoundedUpUnlessTheDeadlineIsNear(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := endpointOf("http://api.test", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Prefer")) })
		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for ctx, want := range map[context.Context]string{t.Context(): "wait=1", brief: "wait=0"} {
			if got, _ := bide.Poll(ctx, bidehttp.Result[[]byte](e), bide.Policy{Hold: 500 * time.Millisecond}); string(got) != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}

func TestATimeoutClosesNoConnectionOfAnEarlierRedirect(t *testing.T) {
	s := httptest.NewServer(http.RedirectHandler("http://slow.test/", http.StatusFound))
	defer s.Close()
	var dials atomic.Int32
	s.Client().Transport.(*http.Transport).DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address == "slow.test:80" {
			<-t.Context().Done()
			return nil, io.EOF
		}
		dials.Add(1)
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	// The attempt's time is up as soon as it has been redirected, and has to wait for a connection.
	ctx, timeOut := context.WithCancelCause(t.Context())
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(address string) {
		if address == "slow.test:80" {
			timeOut(os.ErrDeadlineExceeded)
		}
	}})
	if _, err := bidehttp.Get[int](bidehttp.Endpoint{URL: s.URL, Client: s.Client()}, nil)(ctx, bide.Query{}); err == nil {
		t.Fatal("the attempt did not fail")
	}
	req, _ := http.NewRequest(http.MethodGet, s.URL, nil)
	res, err := s.Client().Transport.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	res.Body.Close()
	if dials.Load() != 1 {
		t.Error("a healthy connection was closed, which another request may have been using")
	}
}

type closeCounter struct {
	io.Reader
	closes *int
}

func (c closeCounter) Close() error {
	*c.closes++
	return nil
}

func TestEveryBodyIsClosed(t *testing.T) {
	for _, res := range []*http.Response{
		{StatusCode: http.StatusOK},
		{StatusCode: http.StatusBadGateway},
		{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}},
	} {
		closes := 0
		client := &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			res.Request, res.Body = r, closeCounter{strings.NewReader("1"), &closes}
			return res, nil
		})}
		_, _ = bidehttp.Get[int](bidehttp.Endpoint{URL: "http://api.test", Client: client}, nil)(t.Context(), bide.Query{})
		if closes != 1 {
			t.Errorf("the body of a %d with %v was closed %d times", res.StatusCode, res.Header, closes)
		}
	}
}
