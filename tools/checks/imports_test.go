package checks

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/bide/bide/internal/testkit"
)

const module = "github.com/bide/bide"

// goList returns, for each package that matches, the words that the template prints.
func goList(t *testing.T, template string, args ...string) map[string][]string {
	t.Helper()
	args = append([]string{"list", "-f", "{{.ImportPath}} " + template}, args...)
	list := exec.CommandContext(t.Context(), "go", args...)
	list.Dir = testkit.Root()
	out, err := list.Output()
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
	library := []string{module, module + "/bidehttp", module + "/internal/pacing", module + "/internal/jobstate"}
	for path, standard := range goList(t, "{{.Standard}}", "-deps", ".", "./bidehttp") {
		if standard[0] != "true" && !slices.Contains(library, path) {
			t.Errorf("the library imports %s", path)
		}
	}
	if _, found := goList(t, "", "-deps", ".")["net/http"]; found {
		t.Error("package bide imports net/http")
	}
}

const service = "cmd/bide/internal/service/"

// layers lists our packages from the top down. A package, with those in its folder, may import only
// what is in a lower layer. Packages that only tests use are at the top.
var layers = [][]string{
	{"cmd/bide", "examples", "tools"},
	{service + "api", "cmd/bide/internal/remote", "cmd/bide/internal/folder", "internal/sim"},
	{service + "ingest", service + "answer", service + "stats", "web"},
	{service + "search", service + "queue"},
	{service + "extract", service + "chunk", service + "embed", service + "store"},
	{service + "document", service + "openai", "cmd/bide/internal/forwarded", "internal/testkit"},
	{"bidehttp"},
	{"", "internal/pacing", "internal/jobstate"},
}

func TestImportsPointOneWay(t *testing.T) {
	place := func(path string) (layer int, folder string) {
		for layer, folders := range slices.Backward(layers) { // cmd/bide last, since it holds others
			for _, folder := range folders {
				if folder == "" && path == module || folder != "" && strings.HasPrefix(path+"/", module+"/"+folder+"/") {
					return layer, folder
				}
			}
		}
		t.Fatalf("%s is in no layer", path)
		return 0, ""
	}
	for path, imports := range goList(t, `{{join .Imports " "}}`, "work") {
		layer, folder := place(path)
		for _, imported := range imports {
			if !strings.HasPrefix(imported, module) {
				continue
			}
			if importedLayer, importedFolder := place(imported); importedLayer <= layer && importedFolder != folder {
				t.Errorf("%s imports %s", path, imported)
			}
			if imported == module+"/internal/pacing" && folder != "bidehttp" && folder != "internal/sim" {
				t.Errorf("%s reaches past the library's public API", path)
			}
		}
	}
}
