package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestWaitForManyGivesEachALineAndTheGravestCode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		jobs := func(w http.ResponseWriter, r *http.Request) {
			order := map[string]time.Duration{"failed": 1, "done": 2, "stopped": 3}
			state := r.URL.Query().Get("job")
			time.Sleep(order[state] * time.Second)
			fmt.Fprintf(w, `{"state":%q}`, state)
		}
		const url = "http://jobs.test/?job="
		runAgainst(t.Context(), jobs, "wait", url+"done&api_key=secret", url+"failed", "--", "echo", "ran").want(t, exitFailed,
			"failed     "+url+"failed: the job failed: .state is \"failed\"\n"+
				"done       "+url+"done&api_key=***: .state is \"done\"\n", "of 2 waits, 1 failed, 1 done")

		r := runAgainst(t.Context(), jobs, "wait", "--json", "--timeout", "9s", url+"busy", url+"done", url+"stopped")
		first, _, _ := strings.Cut(r.stdout.String(), "\n")
		want := `{"url":"` + url + `done","outcome":"done","code":0,"reason":".state is \"done\"","answer":{"state":"done"}}`
		if r.code != exitUsage || first != want || !strings.Contains(r.stderr.String(), "1 unclear, 1 timed out, 1 done") {
			t.Errorf("exit %d with\n%s%s", r.code, &r.stdout.Builder, &r.stderr.Builder)
		}
	})
}

func TestWaitsOnOneOriginShareItsQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			mu                sync.Mutex
			start             = time.Now()
			served            = map[time.Duration]int{}
			requests, refused int
		)
		quota := func(w http.ResponseWriter, _ *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			second := time.Since(start).Truncate(time.Second)
			requests++
			if served[second]++; served[second] > 40 {
				refused++
				w.WriteHeader(http.StatusTooManyRequests)
			} else if second < 5*time.Second {
				w.WriteHeader(http.StatusAccepted)
			}
		}
		args := []string{"wait", "-q", "--interval", "1s"}
		for i := range 200 {
			args = append(args, fmt.Sprint("http://jobs.test/", i))
		}
		r := runAgainst(t.Context(), quota, args...)
		if done := strings.Count(r.stdout.String(), "done  "); r.code != exitDone || done != 200 ||
			refused*100 > requests*15 || time.Since(start) > 16*time.Second {
			t.Errorf("exit %d with %d done after %v; %d of %d requests refused", r.code, done, time.Since(start), refused, requests)
		}
	})
}

func TestOnlyProgressLetsAPercentageSetThePace(t *testing.T) {
	requestsWith := func(flags ...string) (requests int) {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			job := func(w http.ResponseWriter, _ *http.Request) {
				requests++
				fmt.Fprintf(w, `{"percent":%v}`, min(100*time.Since(start).Minutes(), 100))
			}
			r := runAgainst(t.Context(), job, append([]string{"wait", "http://jobs.test", "--jitter", "0"}, flags...)...)
			if r.code != exitDone || time.Since(start) > 61*time.Second {
				t.Errorf("%v: exit %d after %v", flags, r.code, time.Since(start))
			}
		})
		return requests
	}
	if plain, paced := requestsWith(), requestsWith("--progress", ".percent / 100"); plain != 31 || paced > 18 {
		t.Errorf("a job of a minute drew %d requests, and %d with --progress", plain, paced)
	}
}
