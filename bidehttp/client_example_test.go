package bidehttp_test

import (
	"context"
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
