package bidehttp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/internal/testkit"
)

func TestCredentialsStayOnTheFirstOrigin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := map[string]string{}
		client := testkit.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			keys[r.URL.Path] = r.Header.Get("X-Api-Key") + r.Header.Get("If-None-Match")
			switch r.URL.Path {
			case "/start":
				w.Header().Set("Location", "http://API.test:80/status")
				w.WriteHeader(http.StatusAccepted)
			case "/status":
				http.Redirect(w, r, "http://api.test:8080/result", http.StatusSeeOther)
			default:
				fmt.Fprint(w, "42")
			}
		}))
		req, _ := http.NewRequest(http.MethodPost, "http://api.test/start", nil)
		req.Header.Set("X-Api-Key", "secret")
		req.Header.Set("If-None-Match", "*") // for the start alone
		job, err := bidehttp.Start(client, req)
		if err != nil {
			t.Fatal(err)
		}
		got, err := bide.Poll(t.Context(), bidehttp.Result[int](job), bide.Policy{})
		if want := map[string]string{"/start": "secret*", "/status": "secret", "/result": ""}; got != 42 || !maps.Equal(keys, want) {
			t.Errorf("got %d, %v, having sent %v", got, err, keys)
		}
	})
}

func TestTheHintOfTheStartIsObeyed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := testkit.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && r.Header.Get("Prefer") == "wait=0" {
				w.Header().Set("Operation-Location", "/operation")
				w.Header().Set("Retry-After", "7")
			}
			fmt.Fprint(w, `{"status":"Succeeded"}`)
		}))
		start := time.Now()
		req, _ := http.NewRequest(http.MethodPost, "http://api.test/start", nil)
		job, _ := bidehttp.Start(client, req)
		if _, err := bide.Poll(t.Context(), bidehttp.Result[any](job), bide.Steady()); err != nil || time.Since(start) != 7*time.Second {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

func TestOtherServersMessagesAreShown(t *testing.T) {
	for body, want := range map[string]string{
		`{"message":"Bad credentials"}`:               "401 Unauthorized: Bad credentials",
		`{"error":"expired"}`:                         "401 Unauthorized: expired",
		`{"error":{"code":"x","message":"No key"}}`:   "401 Unauthorized: No key",
		`{"detail":[1],"title":"Sign in","code":401}`: "401 Unauthorized: Sign in",
		"go away\n":                 "401 Unauthorized: go away",
		"<html><h1>401</h1></html>": "401 Unauthorized",
	} {
		e := bidehttp.Endpoint{URL: "http://api.test", Client: testkit.Client(
			http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, http.StatusUnauthorized) }),
		)}
		if _, err := bide.Poll(t.Context(), bidehttp.Result[any](e), bide.Policy{}); !strings.HasSuffix(err.Error(), want) {
			t.Errorf("for %s got %q, want %q", body, err, want)
		}
	}
}

func TestEndlessRepliesAndRedirectsArePermanentErrors(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/loop" {
			http.Redirect(w, r, "/loop", http.StatusFound)
			return
		}
		for block := make([]byte, 1<<20); ; {
			if _, err := w.Write(block); err != nil {
				return
			}
		}
	}))
	defer s.Close()
	for path, want := range map[string]string{"/loop": "10 redirects", "/flood": "64 MiB"} {
		_, err := bide.Poll(t.Context(), bidehttp.Result[[]byte](bidehttp.Endpoint{URL: s.URL + path}), bide.Policy{})
		if !errors.Is(err, bide.ErrPermanent) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestAHoldOutlastsTheServersWriteTimeout(t *testing.T) {
	s := httptest.NewUnstartedServer(new(bidehttp.Pacer).Wrap(&bidehttp.Resource[int]{
		Read: func(context.Context, string) (int, error) { return 1, nil },
	}))
	s.Config.WriteTimeout = 900 * time.Millisecond
	s.Start()
	defer s.Close()
	req, _ := http.NewRequest(http.MethodGet, s.URL, nil)
	req.Header = http.Header{"Prefer": {"wait=1"}, "If-None-Match": {"*"}}
	res, err := s.Client().Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	if _, err := io.ReadAll(res.Body); err != nil || res.StatusCode != http.StatusNotModified {
		t.Errorf("got %s, %v", res.Status, err)
	}
}

func TestDoneIsNotAskedOfABodyThatGaveNoValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := 0
		e := bidehttp.Endpoint{URL: "http://api.test", Client: testkit.Client(
			http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				switch requests++; requests {
				case 1:
					http.Error(w, "queued", http.StatusAccepted)
				case 3:
					fmt.Fprint(w, `"done"`)
				}
			}),
		)}
		ended := func(state string) bool { return state != "running" }
		if got, err := bide.Poll(t.Context(), bidehttp.Get(e, ended), bide.Policy{}); got != "done" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
