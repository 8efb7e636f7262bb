package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/bide/bide/internal/testkit"
)

func TestTheFlagsMatchTheirRecord(t *testing.T) {
	var lines []string
	for _, cmd := range newRootCommand().Commands() {
		lines = append(lines, cmd.UseLine())
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			lines = append(lines, strings.TrimSpace(
				fmt.Sprintf("%s --%s %s %s", cmd.CommandPath(), f.Name, f.Value.Type(), f.Shorthand)))
		})
	}
	testkit.MatchRecord(t, "testdata/flags.txt", lines)
}

func TestEveryCommandInTheDocsIsUnderstood(t *testing.T) {
	commands := 0
	for _, block := range testkit.CodeBlocks(t, "sh", "bash", "console") {
		for _, words := range testkit.BideCommands(block.Text) {
			commands++
			root := newRootCommand()
			root.InitDefaultCompletionCmd()
			root.InitDefaultVersionFlag()
			cmd, args, err := root.Find(words)
			if err == nil {
				cmd.InitDefaultHelpFlag()
				err = cmd.ParseFlags(args)
			}
			if err == nil {
				err = cmd.ValidateArgs(cmd.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: bide %s: %v", block.Page, strings.Join(words, " "), err)
			}
		}
	}
	if commands == 0 {
		t.Error("found no commands")
	}
}
