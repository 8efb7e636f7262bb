package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// playing returns a server that gives each answer in turn, and then the last for ever. An answer is
// "STATUS BODY", "hang", or "slow" before one of those. It notes the second of each request.
func playing(asked *[]float64, answers ...string) http.HandlerFunc {
	start := time.Now()
	return func(w http.ResponseWriter, r *http.Request) {
		answer := answers[min(len(*asked), len(answers)-1)]
		*asked = append(*asked, time.Since(start).Seconds())
		answer, slow := strings.CutPrefix(answer, "slow ")
		if slow {
			time.Sleep(time.Second)
		}
		var status int
		if _, err := fmt.Sscan(answer, &status); err != nil {
			<-r.Context().Done()
			return
		}
		w.WriteHeader(status)
		fmt.Fprint(w, strings.TrimSpace(answer[3:]))
	}
}

func TestWait(t *testing.T) {
	const running, until, failIf = `200 {"state":"running"}`, `.state == "done"`, `.state == "failed"`
	for name, tc := range map[string]struct {
		flags, answers []string
		code, requests int
		lastAt         float64
		stdout, stderr string
	}{
		"done":         {answers: []string{"202", "202", "200 plain"}, requests: 3, lastAt: 4, stdout: "plain\n"},
		"60 attempts":  {answers: []string{"202 half"}, code: 3, requests: 60, lastAt: 118, stdout: "half\n", stderr: "60 attempts"},
		"5 errors":     {answers: []string{"500", "500", "202", "502"}, code: 4, requests: 8, lastAt: 14, stderr: "5 in a row"},
		"10 s each":    {answers: []string{"hang"}, code: 4, requests: 5, lastAt: 48, stderr: "request timeout"},
		"unauthorized": {answers: []string{"401 \x1b[2Jno"}, code: 4, requests: 1, stderr: "Unauthorized: \uFFFD[2Jno"},
		"job failed":   {answers: []string{"202", `422 {"code":"x"}`}, code: 1, requests: 2, lastAt: 2, stdout: `{"code":"x"}` + "\n"},
		"timeout": {
			flags: []string{"--timeout", "5s"}, answers: []string{"202"},
			code: 3, requests: 3, lastAt: 4, stderr: "timed out after 5s",
		},
		"until": {
			flags: []string{"--until", until, "--fail-if", failIf}, answers: []string{running, "200 <html>", `200 {"state":"done"}`},
			requests: 3, lastAt: 4, stdout: `{"state":"done"}` + "\n", stderr: `still running: {"state":"running"}`,
		},
		"fail-if": {
			flags: []string{"--until", until, "--fail-if", failIf}, answers: []string{running, `200 {"state":"failed"}`},
			code: 1, requests: 2, lastAt: 2, stdout: `{"state":"failed"}` + "\n", stderr: failIf,
		},
		"plain text while it runs": {
			flags: []string{"--until", `.log | test("ok")`, "--max-errors", "1", "--json"}, answers: []string{"202 queued", `200 {"log": 1}`, `200 {"log": "ok"}`},
			requests: 3, lastAt: 4, stdout: `{"log":"ok"}` + "\n", stderr: "--until counts as false while it fails",
		},
		"misspelt, and so true": {
			flags: []string{"--until", `.stat != "running"`}, answers: []string{running},
			requests: 1, stdout: running[4:] + "\n", stderr: "reads .stat",
		},
		"never reached": {
			flags: []string{"--timeout", "11s"}, answers: []string{"hang"}, code: 4, requests: 1, stderr: "never an answer",
		},
		"long ids": {
			flags: []string{"--until", ".id == 9007199254740993"}, answers: []string{`200 {"id":9007199254740992}`, `200 {"id":9007199254740993}`},
			requests: 2, lastAt: 2, stdout: `{"id":9007199254740993}` + "\n",
		},
		"misspelt field": {
			flags: []string{"--until", `.stat == "done"`, "--max-attempts", "2"}, answers: []string{running},
			code: 3, requests: 2, lastAt: 2, stdout: running[4:] + "\n", stderr: "reads .stat, which the answer does not have; it has: state",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var asked []float64
				args := append([]string{"wait", "http://jobs.test", "--preset", "steady"}, tc.flags...)
				runAgainst(t.Context(), playing(&asked, tc.answers...), args...).want(t, tc.code, tc.stdout, tc.stderr)
				if len(asked) != tc.requests || asked[len(asked)-1] != tc.lastAt {
					t.Errorf("asked at %v, want %d requests, the last at %v", asked, tc.requests, tc.lastAt)
				}
			})
		})
	}
}

func TestWatchBacksOffAndPrintsEachNewBody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		time.AfterFunc(110*time.Second, interrupt)
		var asked []float64
		server := playing(&asked, "slow 200 a", "200 a", "200 b", "200 b", "200 b", "slow 200 a")
		runAgainst(ctx, server, "watch", "http://news.test", "--interval", "2s", "--recover=false", "--jitter", "0").
			want(t, exitInterrupted, "a\nb\na\n", "the interval is now 30s")
		// Gaps of 4, 4, 4, 4, 4, 8, 16, 30 and 30 s, with a second more for each slow answer.
		if got, want := fmt.Sprint(asked), "[0 5 9 13 17 21 30 47 78 109]"; got != want {
			t.Errorf("asked at %s, want %s", got, want)
		}
	})
}

func TestWatchPrintsAFeedsItemsUntilItsCursorIsGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked []float64
		server := playing(&asked, `200 {"cursor":"1"}`, "200 {\"cursor\":\"3\",\"items\":[{\n\"n\": 2}, 3]}", "410")
		runAgainst(t.Context(), server, "watch", "--feed", "http://news.test").
			want(t, exitGaveUp, "{\"n\":2}\n3\n", "may have been missed")
	})
}
