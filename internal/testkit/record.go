package testkit

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// MatchRecord holds a public surface, a line for each promise, to its committed record. With
// BIDE_RECORD=1 it adds what is new to the record. Nothing is ever taken out of one but by hand.
func MatchRecord(t testing.TB, path string, lines []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range recorded {
		if !slices.Contains(lines, line) {
			t.Errorf("programs may rely on this, and it is gone: %s", line)
		}
	}
	if os.Getenv("BIDE_RECORD") != "" && !t.Failed() {
		if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range lines {
		if !slices.Contains(recorded, line) {
			t.Errorf("this is new; to promise it for good, run the test with BIDE_RECORD=1: %s", line)
		}
	}
}
