// Package e2e tests the real binary: as a process that can be killed, behind nginx, and in a cluster.
package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

func TestMain(m *testing.M) {
	defer testenv.RemoveBinary()
	storetest.Overlap()
	m.Run()
}

// run requires bide to exit with code, and to say want on either stream.
func run(t *testing.T, code int, want string, args ...string) testenv.Outcome {
	t.Helper()
	out := testenv.Run(t, args...)
	if out.Code != code || !strings.Contains(out.Stdout+out.Stderr, want) {
		t.Fatalf("bide %s: exit %d, want %d and %q\n%.2000s%.2000s",
			strings.Join(args, " "), out.Code, code, want, out.Stdout, out.Stderr)
	}
	return out
}

// refused reports whether err is a problem with the given status.
func refused(err error, status int) bool {
	p, ok := errors.AsType[*bidehttp.Problem](err)
	return ok && p.Status == status
}

// writeTexts returns a folder of n files.
func writeTexts(t *testing.T, n int) string {
	t.Helper()
	dir := t.TempDir()
	for i := range n {
		name, content := testenv.Text(i, 2)
		testenv.Check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return dir
}

// findOnce requires that exactly one passage has the marker, and that it is in the given document.
func findOnce(t *testing.T, c testenv.Client, marker, id string) {
	t.Helper()
	if found := c.Find(marker); len(found) != 1 || found[0].DocumentID != id {
		t.Errorf("%s is found in %+v, want once in %s", marker, found, id)
	}
}
