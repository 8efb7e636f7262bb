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
// "STATUS BODY", "hang", or "slow" before one of those; lines of "> Name: value" may follow.
// It notes the second of each request.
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
		answer, headers, _ := strings.Cut(answer, "\n> ")
		for line := range strings.SplitSeq(headers, "\n> ") {
			if name, value, ok := strings.Cut(line, ": "); ok {
				w.Header().Set(name, value)
			}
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
			code: 3, requests: 4, lastAt: 4.75, stderr: "timed out after 5s",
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
			requests: 3, lastAt: 4, stdout: `{"log":"ok"}` + "\n", stderr: "--until is passed over while it fails",
		},
		"misspelt, and so true": {
			flags: []string{"--until", `.stat != "running"`}, answers: []string{running},
			requests: 1, stdout: running[4:] + "\n", stderr: "reads .stat",
		},
		"never reached": {
			flags: []string{"--timeout", "9s"}, answers: []string{"hang"}, code: 4, requests: 1, stderr: "never an answer",
		},
		"only 500s": {
			flags: []string{"--timeout", "5s"}, answers: []string{"500"}, code: 4, requests: 4, lastAt: 4.75, stderr: "every attempt failed: 500",
		},
		"a state word": {
			answers:  []string{running, `200 {"state":"done"}`},
			requests: 2, lastAt: 2, stdout: `{"state":"done"}` + "\n", stderr: "still running: .state is \"running\"\ndone: .state is \"done\"",
		},
		"a failure word": {
			answers: []string{running, `200 {"state":"failed","error":"no room"}`},
			code:    1, requests: 2, lastAt: 2, stdout: `{"state":"failed","error":"no room"}` + "\n", stderr: "failed: .state is \"failed\": no room\n",
		},
		"a word that never changes": {
			flags: []string{"--max-attempts", "2"}, answers: []string{`200 {"state":"idle"}`},
			code: 3, requests: 2, lastAt: 2, stdout: `{"state":"idle"}` + "\n", stderr: `after 2 attempts; .state is "idle"`,
		},
		"a state that cannot be judged": {
			answers: []string{`200 {"data":{"id":7,"status":3}}`}, code: 2, requests: 1, stdout: `{"data":{"id":7,"status":3}}` + "\n",
			stderr: ".data.id = 7, .data.status = 3\nSay what done looks like, as in --until '.data.status == VALUE'",
		},
		"a batch with failed items": {
			answers: []string{`200 {"status":"done","failed":2}`}, code: 2, requests: 1, stdout: `{"status":"done","failed":2}` + "\n",
			stderr: "--until '.FIELD == VALUE', and failure with --fail-if '.failed | length > 0'",
		},
		"a batch with an item whose state is a failure": {
			answers: []string{`200 {"status":"done","rows":[{"state":"lost"},{"state":"failed"}]}`}, code: 2, requests: 1,
			stdout: `{"status":"done","rows":[{"state":"lost"},{"state":"failed"}]}` + "\n",
			stderr: `--until '.FIELD == VALUE', and failure with --fail-if 'any(.rows[].state; . == "failed")'`,
		},
		"ready at first sight": {
			answers: []string{`200 {"job-state":"ready"}`}, code: 2, requests: 1, stdout: `{"job-state":"ready"}` + "\n",
			stderr: `--until '."job-state" == "ready"'`,
		},
		"fail-if alone still reads the state": {
			flags: []string{"--fail-if", ".n > 1"}, answers: []string{running, `200 {"state":7,"n":2}`},
			code: 1, requests: 2, lastAt: 2, stdout: `{"state":7,"n":2}` + "\n", stderr: ".n > 1 is true",
		},
		"until overrules the rule": {
			flags: []string{"--until", ".ok"}, answers: []string{`200 {"state":"failed"}`, `200 {"state":"done"}`, `200 {"ok":true}`},
			requests: 3, lastAt: 4, stdout: `{"ok":true}` + "\n", stderr: "done: .ok is true",
		},
		"a list": {
			flags: []string{"--until", ".[]"}, answers: []string{"200 [true,false]", "200 []", "200 [true,true]"},
			requests: 3, lastAt: 4, stdout: "[true,true]\n",
		},
		"both forms of --arg": {
			flags: []string{"--arg", "a", "x=1", "--arg", "b=y", "--until", ". == $a + $b"}, answers: []string{`200 "x"`, `200 "x=1y"`},
			requests: 2, lastAt: 2, stdout: `"x=1y"` + "\n",
		},
		"match": {
			flags: []string{"--match", "^ready$"}, answers: []string{"200 not ready", "200 a\r\nready\r\nb"},
			requests: 2, lastAt: 2, stdout: "a\r\nready\r\nb\n", stderr: "matches ^ready$",
		},
		"the time left": {
			answers:  []string{`202 {"progress":10}`, `202 {"progress":20}`, "200"},
			requests: 3, lastAt: 4, stderr: "20%, 16s left",
		},
		"up": {
			flags: []string{"--up"}, answers: []string{"401", "404", "422", "500", "503", "502", `202 {"state":"failed"}`},
			requests: 7, lastAt: 12, stderr: "not up yet: 401",
		},
		"up, with a condition": {
			flags: []string{"--up", "--until", ".ok"}, answers: []string{"404", "200 <html>", `200 {"ok":false}`, `200 {"ok":true}`},
			requests: 4, lastAt: 6,
		},
		"never up": {
			flags: []string{"--up", "--max-attempts", "2"}, answers: []string{"403"}, code: 3, requests: 2, lastAt: 2, stderr: "bide: not up yet after 2",
		},
		"gone":               {flags: []string{"--gone"}, answers: []string{"200", "503", "410"}, requests: 3, lastAt: 4, stderr: "done: it answers 410"},
		"hidden is not gone": {flags: []string{"--gone"}, answers: []string{"401"}, code: 4, requests: 1},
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
