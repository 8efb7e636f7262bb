package testkit

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Pages returns the text of the README and of each page of the manual, by path from the root.
func Pages(t testing.TB) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(Root(), "docs", "*.md"))
	pages := map[string]string{}
	for _, path := range append(paths, filepath.Join(Root(), "README.md")) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name, _ := filepath.Rel(Root(), path)
		pages[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return pages
}

// A CodeBlock is a fenced block of the manual.
type CodeBlock struct{ Page, Text string }

var fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// CodeBlocks returns the manual's blocks in the given languages, each page's in order.
func CodeBlocks(t testing.TB, languages ...string) (blocks []CodeBlock) {
	t.Helper()
	for page, text := range Pages(t) {
		for _, match := range fence.FindAllStringSubmatch(text, -1) {
			if slices.Contains(languages, match[1]) {
				blocks = append(blocks, CodeBlock{page, match[2]})
			}
		}
	}
	return blocks
}

var (
	bideCommand = regexp.MustCompile(`(?m)^(?:\$ )?(?:\w+=\S+ )*(?:go run \./cmd/bide|(?:\./)?bide) (.*)$`)
	shellWord   = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+`)
	quoted      = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
)

// BideCommands returns the arguments of each bide command in a script, up to any comment or operator.
func BideCommands(script string) (commands [][]string) {
	for _, match := range bideCommand.FindAllStringSubmatch(strings.ReplaceAll(script, "\\\n", ""), -1) {
		var words []string
		for _, word := range shellWord.FindAllString(match[1], -1) {
			if strings.ContainsAny(word[:1], "#|&><;") {
				break
			}
			words = append(words, quoted.ReplaceAllString(word, "$1$2"))
		}
		commands = append(commands, words)
	}
	return commands
}
