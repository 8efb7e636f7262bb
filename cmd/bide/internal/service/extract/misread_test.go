package extract

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/chunk"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/internal/testkit"
)

// The manifest's patterns are Python's. These two forms of them are beyond package regexp.
var (
	lookahead  = regexp.MustCompile(`\(\?=([^()]*)\)`)
	lookbehind = regexp.MustCompile(`\(\?<!([^()]*)\)`)
)

func matches(pattern, text string) bool {
	if all := lookahead.FindAllStringSubmatch(pattern, -1); all != nil {
		for _, m := range all {
			if !matches(m[1], text) {
				return false
			}
		}
		return true
	}
	return regexp.MustCompile(lookbehind.ReplaceAllString(pattern, "(?:^|[^$1])")).MatchString(text)
}

func TestFilesThatAreEasyToMisread(t *testing.T) {
	manifest := testkit.PublicData(t, "misread", "MANIFEST.tsv")
	data, err := os.ReadFile(manifest)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		cells := strings.Split(line, "\t")
		name, outcome, must, mustNot := cells[0], cells[1], cells[2], cells[3]
		t.Run(name, func(t *testing.T) {
			if strings.HasPrefix(name, "scan") {
				testkit.Program(t, "tesseract")
			}
			result, err := judge(t, &shared, Request{Path: filepath.Join(filepath.Dir(manifest), name), Filename: name})
			if err != nil && outcome == "processed-or-refused" {
				wantFailure(t, err, document.Unsupported, "")
				return
			} else if err != nil {
				t.Fatal(err)
			}
			var words []string
			for _, c := range chunk.Split(result.Blocks, countWords, 100) {
				words = append(words, strings.Fields(c.Content)...)
			}
			if text := strings.Join(words, " "); !matches(must, text) || mustNot != "" && matches(mustNot, text) {
				t.Errorf("read %q, which must match %q and not %q", text, must, mustNot)
			}
		})
	}
}
