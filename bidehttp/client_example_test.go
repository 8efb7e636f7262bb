package bidehttp_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

// Wait on someone else's job API, which knows nothing of bide.
func ExampleGet() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"state": "done", "rows": 1200}`)
	}))
	defer api.Close()

	type export struct {
		State string
		Rows  int
	}
	job := bidehttp.Endpoint{URL: api.URL, Header: http.Header{"Authorization": {"Bearer token"}}}
	ended := func(e export) bool { return e.State == "done" || e.State == "failed" }
	fmt.Println(bide.Poll(context.Background(), bidehttp.Get(job, ended), bide.Policy{}))
	// Output: {done 1200} <nil>
}

// Write a source of your own.
func ExampleCheckResponse() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"message": "Bad credentials"}`, http.StatusUnauthorized)
	}))
	defer api.Close()

	_, err := bide.Poll(context.Background(), bide.Func(func(ctx context.Context) (int, bool, error) {
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, api.URL, nil)
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			return 0, false, err
		}
		defer res.Body.Close()
		return res.StatusCode, res.StatusCode == http.StatusOK, bidehttp.CheckResponse(res)
	}), bide.Policy{})
	fmt.Println(err)
	// Output: permanent error: 401 Unauthorized: Bad credentials
}

// Wait on a job API without saying where its state is.
func ExampleTrack() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": "succeeded", "rows": 1200}`)
	}))
	defer api.Close()

	type export struct{ Rows int }
	job := bidehttp.Endpoint{URL: api.URL, Header: http.Header{"Authorization": {"Bearer token"}}}
	status, err := bide.Poll(context.Background(), bidehttp.Track[export](job), bide.Policy{})
	fmt.Println(status.Value.Rows, status.Field, status.Word, err)
	// Output: 1200 .status "succeeded" <nil>
}

// Poll rarely at first, and closely near the end that the job's percentage suggests.
func ExampleTrack_progress() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": "running", "percent": 40}`)
	}))
	defer api.Close()

	type export struct{ Rows int }
	job := bidehttp.Endpoint{URL: api.URL}
	share := func(s bidehttp.JobStatus[export]) float64 { return s.Progress }
	source := bidehttp.Track[export](job).WithProgress(share)
	policy := bide.Policy{MaxAttempts: 1, Observe: func(a bide.Attempt) { fmt.Println(a.Progress) }}
	_, err := bide.Poll(context.Background(), source, policy)
	fmt.Println(errors.Is(err, bide.ErrStillRunning))
	// Output:
	// 0.4
	// true
}

// Wait for any number of jobs on one server, within its rate limit.
func ExampleTrack_group() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": "succeeded", "rows": 1200}`)
	}))
	defer api.Close()

	type export struct{ Rows int }
	exports := bide.NewGroup(func(id string) bide.Source[bidehttp.JobStatus[export]] {
		return bidehttp.Track[export](bidehttp.Endpoint{URL: api.URL + "/exports/" + id})
	}, bide.Policy{})
	defer exports.Close()
	status, err := exports.Poll(context.Background(), "7")
	fmt.Println(status.Value.Rows, err)
	// Output: 1200 <nil>
}

// Show each new value until the caller has had enough.
func ExampleGet_watch() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"home": 2, "away": 1}`)
	}))
	defer api.Close()

	type score struct{ Home, Away int }
	live := bidehttp.Endpoint{URL: api.URL}
	follow := func(ctx context.Context, show func(score)) error {
		for reading, err := range bide.Watch(ctx, bidehttp.Get[score](live, nil), bide.Policy{}) {
			if err != nil {
				return err
			}
			show(reading.Value)
		}
		return nil
	}

	ctx, stop := context.WithCancel(context.Background())
	fmt.Println(follow(ctx, func(s score) {
		fmt.Println(s)
		stop()
	}))
	// Output:
	// {2 1}
	// context canceled
}
