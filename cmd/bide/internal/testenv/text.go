package testenv

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

var vocabulary = strings.Fields(`the harbour pilot reads a tide table before every crossing and notes wind depth
	cargo fuel crew weather signal anchor channel in her log while engines warm under grey morning light`)

// Marker returns the word that occurs in section number section of [Text] n, and nowhere else.
func Marker(n, section int) string { return fmt.Sprintf("mark%dx%d", n, section) }

// Section returns a paragraph that is long enough to be a passage of its own.
func Section(n, section int) string {
	random := rand.New(rand.NewPCG(uint64(n), uint64(section)))
	words := []string{Marker(n, section)}
	for range 100 {
		words = append(words, vocabulary[random.IntN(len(vocabulary))])
	}
	return strings.Join(words, " ") + "."
}

// Text returns the name and content of Markdown file n, which has the given number of sections.
func Text(n, sections int) (name string, content []byte) {
	for section := range sections {
		content = fmt.Appendf(content, "# Section %d\n\n%s\n\n", section, Section(n, section))
	}
	return fmt.Sprintf("log-%d.md", n), content
}
