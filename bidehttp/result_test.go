package bidehttp_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

// replies returns an endpoint that gives, in turn, replies such as `202|Location: /a|{"n":1}`.
func replies(t *testing.T, script ...string) bidehttp.Endpoint {
	t.Cleanup(func() {
		if len(script) > 0 {
			t.Errorf("never asked for %q", script)
		}
	})
	return endpointOf("http://api.test/job", func(w http.ResponseWriter, _ *http.Request) {
		if len(script) == 0 {
			http.Error(w, "asked once too often", http.StatusGone)
			return
		}
		parts := strings.Split(script[0], "|")
		script = script[1:]
		for _, header := range parts[1 : len(parts)-1] {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Set(name, value)
		}
		status, _ := strconv.Atoi(parts[0])
		w.WriteHeader(status)
		fmt.Fprint(w, parts[len(parts)-1])
	})
}

func TestTrackEndsWhenTheJobDoes(t *testing.T) {
	for name, tc := range map[string]struct {
		script []string
		field  string
		err    error
	}{
		"success":              {[]string{`200|{"status":"processing"}`, `200|{"status":"processed"}`}, ".status", nil},
		"failure":              {[]string{`200|{"data":{"state":"queued"}}`, `200|{"data":{"state":"FAILED"}}`}, ".data.state", bide.ErrJobFailed},
		"a 202 that has ended": {[]string{`202|{"status":"inProgress"}`, `202|{"status":"completed"}`}, ".status", nil},
		"a 202 that sends on":  {[]string{`202|Location: /a|{"status":"success"}`, `200|{"status":"running"}`, `200|{"status":"done"}`}, ".status", nil},
		"a result after a 202": {[]string{`202|`, `200|{"status":"draft"}`}, "", nil},
		"a marked result":      {[]string{`200|Bide-Result: final|{"status":"failed"}`}, "", nil},
		"a page in between": {[]string{
			`200|{"status":"running"}`, `200|Content-Type: text/html|<h1>Back soon</h1>`, `200|Content-Type: text/html|{"status":"failed"}`,
		}, ".status", bide.ErrJobFailed},
		"a page as the result": {[]string{`202|`, `200|Content-Type: text/html|<h1>Report</h1>`}, "", nil},
		"an operation": {[]string{
			`202|Operation-Location: /op|`, `202|{"status":"NotStarted"}`, `200|{"status":"Running"}`, `200|{"id":1}`,
			`200|{"status":"Succeeded","resourceLocation":"/r"}`, `500|`,
			`200|{"status":"Succeeded","resourceLocation":"/r"}`, `200|{"rows":3}`,
		}, ".status", nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				got, err := bide.Poll(t.Context(), bidehttp.Track[[]byte](replies(t, tc.script...)), bide.Policy{})
				if !errors.Is(err, tc.err) || got.Field != tc.field || !strings.HasSuffix(tc.script[len(tc.script)-1], "|"+string(got.Value)) {
					t.Errorf("got %s by %q, %v", got.Value, got.Field, err)
				}
			})
		})
	}
}

func TestTrackRefusesAStateThatItCannotJudge(t *testing.T) {
	_, err := bide.Poll(t.Context(), bidehttp.Track[any](replies(t, `200|{"status":10}`)), bide.Policy{})
	if !errors.Is(err, bidehttp.ErrUnknownState) || !errors.Is(err, bide.ErrPermanent) || !strings.Contains(err.Error(), ".status is 10") {
		t.Errorf("got %v", err)
	}
}

func TestAnOperationWithATagIsReadAgainWhileItsResultIsLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resultAt := time.Now().Add(5 * time.Second)
		e := endpointOf("http://api.test/start", func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/operation":
				w.Header().Set("ETag", `"1"`)
				http.ServeContent(w, r, "", time.Time{}, strings.NewReader(`{"status":"Succeeded","resourceLocation":"/result"}`))
			case time.Now().Before(resultAt):
				w.Header().Set("Operation-Location", "/operation")
				w.WriteHeader(http.StatusAccepted)
			default:
				fmt.Fprint(w, 42)
			}
		})
		if got, err := bide.Poll(t.Context(), bidehttp.Track[int](e), bide.Policy{}); got.Value != 42 || err != nil {
			t.Errorf("got %v, %v", got.Value, err)
		}
	})
}

func TestACallersAcceptEncodingDoesNotHideTheState(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		fmt.Fprint(packed, `{"status":"failed"}`)
		packed.Close()
	}))
	defer server.Close()
	e := bidehttp.Endpoint{URL: server.URL, Header: http.Header{"Accept-Encoding": {"gzip, br"}}}
	if _, err := bide.Poll(t.Context(), bidehttp.Track[[]byte](e), bide.Policy{}); !errors.Is(err, bide.ErrJobFailed) {
		t.Errorf("got %v", err)
	}
}

func TestEachWaitOnASourceBeginsAfresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		src := bidehttp.Track[[]byte](replies(t, `202|`, `200|{"rows":1}`, `200|{"status":"running"}`, `200|{"status":"done"}`))
		for range 2 {
			if _, err := bide.Poll(t.Context(), src, bide.Policy{}); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestAWaitThatGoesOnPastDoneStaysWhereItWasSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var paths []string
		result := bidehttp.Result[[]byte](endpointOf("http://api.test/start", func(w http.ResponseWriter, r *http.Request) {
			if paths = append(paths, r.URL.Path); r.URL.Path == "/start" {
				w.Header().Set("Location", "/job")
				w.WriteHeader(http.StatusAccepted)
			}
		}))
		_, _ = bide.Poll(t.Context(), func(ctx context.Context, q bide.Query) (bide.Reading[[]byte], error) {
			r, err := result(ctx, q)
			r.Done = false
			return r, err
		}, bide.Policy{MaxAttempts: 3})
		if got := strings.Join(paths, " "); got != "/start /job /job" {
			t.Errorf("asked for %s", got)
		}
	})
}

func TestAJobThatEndsWithTheBodyOfIts202IsSeenToEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		end := time.Now().Add(5 * time.Second)
		e := endpointOf("http://api.test/job", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", `W/"of the body"`) // as Express derives it, whatever the status
			switch {
			case r.Header.Get("If-None-Match") != "":
				w.WriteHeader(http.StatusNotModified)
				return
			case time.Now().Before(end):
				w.WriteHeader(http.StatusAccepted)
			}
			fmt.Fprint(w, `{"id":7}`)
		})
		if _, err := bide.Poll(t.Context(), bidehttp.Result[any](e), bide.Policy{}); err != nil {
			t.Error(err)
		}
	})
}

func TestAResultOnTheFirstOriginGetsItsCredentials(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := endpointOf("http://api.test/start", func(w http.ResponseWriter, r *http.Request) {
			switch {
			case (r.Header.Get("Authorization") != "") != (r.URL.Host == "api.test"):
				w.WriteHeader(http.StatusForbidden)
			case r.URL.Path == "/start":
				w.Header().Set("Azure-AsyncOperation", "http://operations.test/7")
				w.Header().Set("Location", "/result")
				w.WriteHeader(http.StatusAccepted)
			case r.URL.Path == "/result":
				fmt.Fprint(w, 42)
			default:
				fmt.Fprint(w, `{"status":"Succeeded"}`)
			}
		})
		e.Header = http.Header{"Authorization": {"Bearer token"}}
		if got, err := bide.Poll(t.Context(), bidehttp.Result[int](e), bide.Policy{}); got != 42 || err != nil {
			t.Errorf("got %v, %v", got, err)
		}
	})
}
