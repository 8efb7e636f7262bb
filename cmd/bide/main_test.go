package main

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/bide/bide/internal/testkit"
)

// These tests run commands in this process, against handlers and often on a fake clock. The real
// binary and the real service are tested in e2e.

type result struct {
	code           int
	stdout, stderr lockedText
}

type lockedText struct {
	mu sync.Mutex
	strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Builder.Write(p)
}

// runAgainst runs a command line whose every request goes to h.
func runAgainst(ctx context.Context, h http.HandlerFunc, args ...string) *result {
	defer func(usual *http.Client) { http.DefaultClient = usual }(http.DefaultClient)
	http.DefaultClient = testkit.Client(h)
	r, root := &result{}, newRootCommand()
	root.SetArgs(args)
	root.SetOut(&r.stdout)
	root.SetErr(&r.stderr)
	r.code = execute(ctx, root)
	return r
}

func (r *result) want(t *testing.T, code int, stdout string, inStderr ...string) {
	t.Helper()
	if r.code != code || r.stdout.String() != stdout {
		t.Errorf("exit %d with output %q, want %d with %q\n%s", r.code, &r.stdout.Builder, code, stdout, &r.stderr.Builder)
	}
	for _, text := range inStderr {
		if !strings.Contains(r.stderr.String(), text) {
			t.Errorf("standard error lacks %q:\n%s", text, &r.stderr.Builder)
		}
	}
}

func TestWrongUsageExitsWith2AndSendsNothing(t *testing.T) {
	const url = "http://jobs.test"
	for want, args := range map[string][]string{
		"unknown command":       {"wiat"},
		"accepts 1 arg":         {"wait"},
		"unknown flag":          {"wait", url, "--nope"},
		"not a URL":             {"wait", "jobs.test/7"},
		"no preset":             {"wait", url, "--preset", "fast"},
		"missing unit":          {"wait", url, "--timeout", "10"},
		"must not be negative":  {"watch", url, "--max-errors", "-1"},
		"more than 0":           {"watch", url, "--interval", "0"},
		"from 0 to 1":           {"watch", url, "--jitter", "20"},
		"less than --interval":  {"watch", url, "--interval", "9s", "--max-interval", "3s"},
		"unexpected EOF":        {"wait", url, "--until", ".state =="},
		"function not defined":  {"wait", url, "--until", ".state == done"},
		"'Name: value'":         {"wait", url, "-H", "Bearer abc"},
		"no such file":          {"upload", "absent.pdf"},
		"there are no files in": {"upload", t.TempDir()},
		"the query is empty":    {"search", " "},
	} {
		runAgainst(t.Context(), func(http.ResponseWriter, *http.Request) { t.Errorf("%v sent a request", args) }, args...).
			want(t, exitUsage, "", want)
	}
}

func TestFlagsComeFromTheEnvironmentUnlessGiven(t *testing.T) {
	t.Setenv("BIDE_HOLD", "7s")
	echo := func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write([]byte(r.Header.Get("Prefer"))) }
	runAgainst(t.Context(), echo, "wait", "http://jobs.test").want(t, exitDone, "wait=7\n")
	runAgainst(t.Context(), echo, "wait", "http://jobs.test", "--hold", "0").want(t, exitDone, "")
	t.Setenv("BIDE_MAX_ERRORS", "many")
	runAgainst(t.Context(), echo, "wait", "http://jobs.test").want(t, exitUsage, "", "BIDE_MAX_ERRORS")
}
