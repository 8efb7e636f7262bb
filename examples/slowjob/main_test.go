package main

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/internal/testkit"
)

func TestAClientHearsTheMomentTheJobEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		req, _ := http.NewRequest(http.MethodPost, "http://tea.test/jobs", nil)
		job, err := bidehttp.Start(testkit.Client(newHandler()), req)
		if err != nil {
			t.Fatal(err)
		}
		got, err := bide.Poll(t.Context(), bidehttp.Result[string](job), bide.Policy{})
		if took := time.Since(start); got != "tea is ready" || err != nil || took != 8*time.Second {
			t.Errorf("got %q, %v after %v", got, err, took)
		}
	})
}
