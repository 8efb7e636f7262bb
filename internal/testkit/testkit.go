// Package testkit holds what the tests of several packages need.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the top folder of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// PublicData returns the path of a public test file or folder. These may not be redistributed, so
// they live outside the repository, in BIDE_TEST_DATA; the test is skipped if they are absent.
func PublicData(t testing.TB, elem ...string) string {
	t.Helper()
	folder := os.Getenv("BIDE_TEST_DATA")
	path := filepath.Join(folder, filepath.Join(elem...))
	if _, err := os.Stat(path); folder == "" || err != nil {
		t.Skipf("needs the public test data %s; set BIDE_TEST_DATA to its folder", filepath.Join(elem...))
	}
	return path
}

// Program returns the path of an installed program, and skips the test if there is none.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("needs %s, which is not installed", name)
	}
	return path
}
