package bidehttp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

// Start a job and wait for its result, with both ends of the protocol.
func ExampleJobs() {
	var finished atomic.Bool
	jobs := &bidehttp.Jobs[string]{Read: func(_ context.Context, id string) (bidehttp.Job[string], error) {
		return bidehttp.Job[string]{Value: "report " + id, Done: finished.Load()}, nil
	}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /reports/{id}", jobs.ServeResult)
	mux.HandleFunc("POST /reports", func(w http.ResponseWriter, r *http.Request) {
		jobs.Accepted(w, r, "7", "/reports/7")
		go func() {
			finished.Store(true)
			jobs.Changed("7")
		}()
	})
	server := httptest.NewServer(new(bidehttp.Pacer).Wrap(mux))
	defer server.Close()

	req, _ := http.NewRequest(http.MethodPost, server.URL+"/reports", nil)
	report, err := bidehttp.Start(nil, req)
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(bide.Poll(context.Background(), bidehttp.Result[string](report), bide.Policy{}))
	// Output: report 7 <nil>
}

func ExampleNewBatch() {
	jobs := &bidehttp.Jobs[string]{Read: func(_ context.Context, id string) (bidehttp.Job[string], error) {
		if id != "7" {
			return bidehttp.Job[string]{}, bidehttp.ErrNotFound
		}
		return bidehttp.Job[string]{Value: "done", Done: true}, nil
	}}
	server := httptest.NewServer(http.HandlerFunc(jobs.ServeBatch))
	defer server.Close()

	ended := func(state string) bool { return state == "done" }
	batch := bidehttp.NewBatch(bidehttp.Endpoint{URL: server.URL}, ended, bide.Policy{})
	for _, id := range []string{"7", "8"} { // calls made side by side would share one request
		state, err := batch.Poll(context.Background(), id)
		fmt.Printf("%q %v\n", state, err)
	}
	// Output:
	// "done" <nil>
	// "" permanent error: no such job
}

func ExampleResource() {
	var goals atomic.Int64
	score := &bidehttp.Resource[int64]{Read: func(context.Context, string) (int64, error) { return goals.Load(), nil }}
	server := httptest.NewServer(score)
	defer server.Close()

	src := bidehttp.Get(bidehttp.Endpoint{URL: server.URL}, func(goals int64) bool { return goals == 2 })
	for reading, err := range bide.Watch(context.Background(), src, bide.Policy{}) {
		fmt.Println(reading.Value, err)
		goals.Add(1)
		score.Changed("")
	}
	// Output:
	// 0 <nil>
	// 1 <nil>
	// 2 <nil>
}

func ExampleFeed() {
	news := []string{"rain", "more rain", "sun"}
	feed := &bidehttp.Feed[string]{Read: func(_ context.Context, after string) (bidehttp.Page[string], error) {
		page := bidehttp.Page[string]{Cursor: strconv.Itoa(len(news))}
		if after == "" {
			return page, nil
		}
		seen, err := strconv.Atoi(after)
		if err != nil || seen < 0 || seen > len(news) {
			return page, bidehttp.ErrCursorGone
		}
		page.Items = news[seen:]
		return page, nil
	}}
	server := httptest.NewServer(feed)
	defer server.Close()

	src := bidehttp.Follow[string](bidehttp.Endpoint{URL: server.URL}).Since("1")
	for reading, err := range bide.Watch(context.Background(), src, bide.Policy{}) {
		fmt.Printf("%q, then resume from %s; %v\n", reading.Value.Items, reading.Value.Cursor, err)
		break
	}
	// Output: ["more rain" "sun"], then resume from 3; <nil>
}

// Share one read of a handler that knows nothing of bide among all who poll it.
func ExampleProxy() {
	reads := 0
	backend := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reads++
		fmt.Fprint(w, "2 : 1")
	})

	proxy := &bidehttp.Proxy{
		Public:  func(r *http.Request) bool { return r.URL.Path == "/score" },
		Pacer:   new(bidehttp.Pacer),
		Refresh: 20 * time.Second, // call proxy.Changed("/score") after each goal
	}
	server := &http.Server{Handler: proxy.Wrap(backend)}
	server.RegisterOnShutdown(proxy.Pacer.Drain)

	for range 100 {
		server.Handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/score", nil))
	}
	fmt.Println(reads)
	// Output: 1
}

func ExamplePacer() {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /score", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "2 : 1") })

	pacer := new(bidehttp.Pacer)
	server := &http.Server{Handler: pacer.Wrap(mux)}
	server.RegisterOnShutdown(pacer.Drain) // answer waiting polls, so that Shutdown need not wait for them

	w := httptest.NewRecorder()
	server.Handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/score", nil))
	fmt.Println(w.Body, "Retry-After:", w.Header().Get("Retry-After"))
	// Output: 2 : 1 Retry-After: 2
}

func ExampleLimiter() {
	pacer, mux := new(bidehttp.Pacer), http.NewServeMux()
	mux.HandleFunc("GET /score", func(http.ResponseWriter, *http.Request) {})

	limiter := &bidehttp.Limiter{Rate: 0.1, Burst: 2}
	handler := limiter.Wrap(pacer.Wrap(mux))

	for range 3 {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/score", nil))
		fmt.Println(w.Code)
	}
	// Output:
	// 200
	// 200
	// 429
}

func ExampleProblem() {
	w := httptest.NewRecorder()
	problem := &bidehttp.Problem{Status: http.StatusConflict, Code: "taken", Detail: "Choose another name."}
	problem.ServeHTTP(w, nil)
	fmt.Print(w.Body)
	// Output: {"code":"taken","detail":"Choose another name.","message":"Choose another name.","status":409,"title":"Conflict"}
}

func ExampleAllowOrigins() {
	handler := bidehttp.AllowOrigins(new(bidehttp.Pacer).Wrap(http.NotFoundHandler()), "https://app.example")

	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
	r.Header.Set("Origin", "https://app.example")
	handler.ServeHTTP(w, r)
	fmt.Println(w.Header().Get("Access-Control-Allow-Origin"))
	// Output: https://app.example
}
