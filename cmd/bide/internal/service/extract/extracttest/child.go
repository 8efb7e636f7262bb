package extracttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// FastChild returns a Program for an Extractor, and a function that removes it. Under the race detector
// it builds one without, since an instrumented child takes minutes to compile the PDF engine and seconds
// to load it. Otherwise it returns "", for the test's own binary.
func FastChild() (program string, remove func()) {
	if !raceDetector {
		return "", func() {}
	}
	const variable = "BIDE_TEST_CHILD" // for a test that runs its own binary again
	if program := os.Getenv(variable); program != "" {
		return program, func() {}
	}
	dir := must(os.MkdirTemp("", "bide-child"))
	program = filepath.Join(dir, "child.exe") // a name that runs on every system
	build := exec.Command("go", "build", "-race=false", "-buildvcs=false", "-ldflags=-w", "-o", program,
		"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest/child")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building a child: %v\n%s", err, out))
	}
	os.Setenv(variable, program)
	return program, func() { os.RemoveAll(dir) }
}
