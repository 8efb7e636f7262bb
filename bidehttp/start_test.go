package bidehttp_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/internal/testkit"
)

func TestWhatStartMakesOfItsReply(t *testing.T) {
	const polled = `{"polled":true}`
	for name, tc := range map[string]struct {
		status         int
		location, body string
		want           string
		err            error
	}{
		"a result":                {status: 200, body: `{"rows":3}`, want: `{"rows":3}`},
		"a job that has ended":    {status: 200, body: `{"id":7,"status":"done"}`, want: `{"id":7,"status":"done"}`},
		"a place to poll":         {status: 201, location: "/job", body: `{}`, want: polled},
		"a redirect":              {status: 303, location: "/job", want: polled},
		"a job that runs":         {status: 200, body: `{"status":"queued"}`, err: bide.ErrPermanent},
		"a receipt":               {status: 200, body: `{"task_id":"7"}`, err: bide.ErrPermanent},
		"a receipt that says ok":  {status: 200, body: `{"status":"success","jobId":7}`, err: bide.ErrPermanent},
		"a receipt of any name":   {status: 200, body: `{"ExportId":"7"}`, err: bide.ErrPermanent},
		"a receipt in a wrapper":  {status: 200, body: `{"code":0,"data":{"prompt_id":"7"}}`, err: bide.ErrPermanent},
		"a name that ends in id":  {status: 200, body: `{"valid":true}`, want: `{"valid":true}`},
		"a 202 with no Location":  {status: 202, body: `{"rows":3}`, err: bide.ErrPermanent},
		"a malformed request":     {status: 422, body: `{"errors":{"name":["is missing"]}}`, err: bide.ErrPermanent},
		"a job that failed early": {status: 422, body: `{"detail":"no room"}`, err: bide.ErrJobFailed},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := testkit.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/job" {
					fmt.Fprint(w, polled)
					return
				}
				if r.Method != http.MethodPost {
					t.Errorf("%s: the start's URL was polled", name)
				}
				if tc.location != "" {
					w.Header().Set("Location", tc.location)
				}
				w.WriteHeader(tc.status)
				fmt.Fprint(w, tc.body)
			}))
			req, _ := http.NewRequest(http.MethodPost, "http://api.test/start", nil)
			var got []byte
			job, err := bidehttp.Start(client, req)
			if err == nil {
				got, err = bide.Poll(t.Context(), bidehttp.Result[[]byte](job), bide.Policy{})
			}
			if string(got) != tc.want || !errors.Is(err, tc.err) {
				t.Errorf("%s: got %s, %v", name, got, err)
			}
		})
	}
}

func TestAStartThatIsToldToTryLaterElsewhereHasStartedNothing(t *testing.T) {
	client := testkit.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "3")
		http.Redirect(w, r, "/v2/jobs", http.StatusTemporaryRedirect)
	}))
	req, _ := http.NewRequest(http.MethodPost, "http://api.test/jobs", nil)
	job, err := bidehttp.Start(client, req)
	var p *bidehttp.Problem
	if !errors.As(err, &p) || p.RetryAfter != 3*time.Second || !strings.Contains(err.Error(), "http://api.test/v2/jobs") {
		t.Errorf("got %q, %v", job.URL, err)
	}
}

func TestStartTakesARequestWithNoHeader(t *testing.T) {
	e := replies(t, `202|Location: /a|`)
	req, _ := http.NewRequest(http.MethodPost, e.URL, nil)
	req.Header = nil // as http.Client allows
	if job, err := bidehttp.Start(e.Client, req); job.URL != "http://api.test/a" {
		t.Errorf("got %q, %v", job.URL, err)
	}
}
