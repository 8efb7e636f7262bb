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

// answerWith sends every request to h, until restore is called.
func answerWith(h http.HandlerFunc) (restore func()) {
	usual := http.DefaultClient
	http.DefaultClient = testkit.Client(h)
	return func() { http.DefaultClient = usual }
}

// runAgainst runs a command line whose every request goes to h.
func runAgainst(ctx context.Context, h http.HandlerFunc, args ...string) *result {
	defer answerWith(h)()
	return runCommand(ctx, args...)
}

func runCommand(ctx context.Context, args ...string) *result {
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
		"unknown command":         {"wiat"},
		"at least 1 arg":          {"wait"},
		"unknown flag":            {"wait", url, "--nope"},
		"not a URL":               {"wait", "jobs.test/7"},
		"no preset":               {"wait", url, "--preset", "fast"},
		"missing unit":            {"wait", url, "--timeout", "10"},
		"must not be negative":    {"watch", url, "--max-errors", "-1"},
		"more than 0":             {"watch", url, "--interval", "0"},
		"--jitter is 20":          {"watch", url, "--jitter", "20"},
		"at least --interval":     {"watch", url, "--interval", "9s", "--max-interval", "3s"},
		"unexpected EOF":          {"wait", url, "--until", ".state =="},
		"function not defined":    {"wait", url, "--until", ".state == done"},
		"'Name: value'":           {"wait", url, "-H", "Bearer abc"},
		"--interval is 5ns":       {"wait", url, "--interval", "5ns"},
		"double quotes":           {"wait", url, "--until", ".state == 'done'"},
		"set it with --arg":       {"wait", url, "--fail-if", ".id == $id"},
		"expression is empty":     {"wait", url, "--until", ""},
		"--arg id has no value":   {"wait", url, "--arg", "id"},
		"--match: error parsing":  {"wait", url, "--match", "("},
		"choose one of":           {"wait", url, "--up", "--gone"},
		"takes no condition":      {"wait", url, "--gone", "--until", ".ok"},
		"--follow needs --start":  {"wait", url, "--follow", ".url"},
		"tcp://host:port":         {"wait", url, "tcp://db.test"},
		"only opens a connection": {"wait", "tcp://db.test:5432", "--match", "ok"},
		"-X takes a method":       {"wait", url, "-X", "a b"},
		"-d: open absent.json":    {"wait", url, "-d", "@absent.json"},
		"--key needs --cert":      {"watch", url, "--key", "key.pem"},
		"not in PEM format":       {"wait", url, "--cacert", "go.mod"},
		"jobs.test?id=7&t=***":    {"wait", "jobs.test?id=7&t=secret"},
		"to compare, write ==":    {"wait", url, "--until", `.ok and (.state = "done")`},
		`"ok" alone is always`:    {"wait", url, "--until", `.state == "done" or "ok"`},
		"is given twice":          {"wait", url, "--until", ".a", "--until", ".b"},
		"--match is empty":        {"wait", url, "--match", ""},
		"straight double quotes":  {"wait", url, "--until", ".state == “done”"},
		"no such file":            {"upload", "absent.pdf"},
		"there are no files in":   {"upload", t.TempDir()},
		"which --keep-both":       {"upload", ".", "--delete", "--keep-both"},
		"leave out --no-wait":     {"upload", ".", "--delete", "--no-wait"},
		"needs a folder":          {"upload", "main.go", "--delete"},
		"say what to delete":      {"delete", "--collection", "legal"},
		"paths or --all":          {"delete", "team", "--all"},
		"say what to retry":       {"retry"},
		"has an empty name":       {"list", "/"},
		"the query is empty":      {"search", " "},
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
