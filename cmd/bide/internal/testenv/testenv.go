// Package testenv sets the real binary up among real neighbours, on loopback, for end-to-end tests and
// benchmarks. Whatever it starts is stopped when the test ends.
package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bide/bide/internal/testkit"
)

// Check ends t if there is an error.
func Check(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatalf("%v", err)
	}
}

// patience is how long anything may take. It is there to end a hang, not to measure speed.
const patience = 3 * time.Minute

// Eventually waits until done.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) || t.Context().Err() != nil {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

var buildDir string

// binary is the path of bide: that in BIDE_TEST_BINARY, or else one built from this checkout.
var binary = sync.OnceValues(func() (path string, err error) {
	if path := os.Getenv("BIDE_TEST_BINARY"); path != "" {
		return path, nil
	}
	if buildDir, err = os.MkdirTemp("", "bide-build"); err != nil {
		return "", err
	}
	path = filepath.Join(buildDir, "bide.exe") // a name that runs on every system
	build := exec.Command("go", "build", "-ldflags=-w", "-o", path, "./cmd/bide")
	build.Dir = testkit.Root()
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building bide: %w\n%s", err, out)
	}
	// Go keeps a test's result until something that the test has read changes.
	return path, filepath.WalkDir(testkit.Root(), func(_ string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		return nil
	})
})

// RemoveBinary is the last thing to call, once all servers have stopped.
func RemoveBinary() { os.RemoveAll(buildDir) }

// command prepares to run bide, deaf to the BIDE_ variables of whoever runs the tests.
func command(ctx context.Context, t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	path, err := binary()
	Check(t, err)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BIDE_") })
	cmd.Dir, cmd.SysProcAttr = t.TempDir(), dieWithUs
	return cmd
}

// An Outcome is how a command ended.
type Outcome struct {
	Code           int
	Stdout, Stderr string
}

// Run runs bide to its end.
func Run(t testing.TB, args ...string) Outcome {
	t.Helper()
	return RunUntil(t.Context(), t, args...)
}

// RunUntil is [Run], but ends bide as kill -9 does once ctx is done.
func RunUntil(ctx context.Context, t testing.TB, args ...string) Outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := command(ctx, t, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		Check(t, err)
	}
	return Outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}
