package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/testenv"
	"github.com/bide/bide/internal/testkit"
)

func TestTheReadmesFirstExampleFindsItsSentence(t *testing.T) {
	t.Parallel()
	server := testenv.Serve(t)
	var last testenv.Outcome
	for _, block := range testkit.CodeBlocks(t, "sh") {
		for _, args := range testkit.BideCommands(block.Text) {
			if block.Page != "README.md" || args[0] != "upload" && args[0] != "search" {
				continue
			}
			if args[0] == "upload" {
				args[1] = filepath.Join(testkit.Root(), args[1])
			}
			last = run(t, 0, "lighthouse.md", append(args, "--server", server.URL)...)
		}
	}
	if best, _, _ := strings.Cut(last.Stdout, "\n2. "); !strings.Contains(best, "behind the barometer") {
		t.Errorf("the search printed:\n%s", last.Stdout)
	}
}
