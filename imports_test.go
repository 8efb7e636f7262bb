package bide_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/bide/bide"

// goList returns, for each package that matches, the words that the template prints.
func goList(t *testing.T, template string, args ...string) map[string][]string {
	t.Helper()
	args = append([]string{"list", "-f", "{{.ImportPath}} " + template}, args...)
	out, err := exec.CommandContext(t.Context(), "go", args...).Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		packages[words[0]] = words[1:]
	}
	return packages
}

func TestTheLibraryNeedsOnlyTheStandardLibrary(t *testing.T) {
	library := []string{module, module + "/bidehttp", module + "/internal/pacing"}
	for path, standard := range goList(t, "{{.Standard}}", "-deps", ".", "./bidehttp") {
		if standard[0] != "true" && !slices.Contains(library, path) {
			t.Errorf("the library imports %s", path)
		}
	}
	if _, found := goList(t, "", "-deps", ".")["net/http"]; found {
		t.Error("package bide imports net/http")
	}
}
