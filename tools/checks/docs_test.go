package checks

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bide/bide/internal/testkit"
)

func TestEveryGoSnippetInTheDocsIsFromAnExampleThatRuns(t *testing.T) {
	flatten := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var examples strings.Builder
	for _, pattern := range []string{"*example*_test.go", "bidehttp/*example*_test.go", "examples/*/*.go", "bench/routers/example_test.go"} {
		paths, _ := filepath.Glob(filepath.Join(testkit.Root(), pattern))
		for _, path := range paths {
			code, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			examples.WriteString(flatten(string(code)))
		}
	}
	blocks := testkit.CodeBlocks(t, "go")
	if len(blocks) == 0 {
		t.Error("found no snippets")
	}
	for _, block := range blocks {
		if !strings.Contains(examples.String(), flatten(block.Text)) {
			t.Errorf("%s has a snippet that is in no example:\n%s", block.Page, block.Text)
		}
	}
}

func TestEveryLinkInTheDocsLeadsToAFile(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	for page, text := range testkit.Pages(t) {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			if _, err := os.Stat(filepath.Join(testkit.Root(), filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
