package search

import (
	"context"
	"regexp"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const (
	maxCodes = 4 // in one query
	// maxGaps bounds the ways to write a code, which double with each gap between its parts.
	maxGaps = 5
	// The most passages that are read to see whether they write a code, for ranking and for an operator.
	maxCodeReads         = 500
	maxRequiredCodeReads = 20_000
)

var (
	codePattern = regexp.MustCompile(`[a-z0-9]+(?:[._/:,\p{Pd}][a-z0-9]+)*`)
	partPattern = regexp.MustCompile(`[a-z]+|[0-9]+`)
	version     = regexp.MustCompile(`^v\d+(\.\d+)+$`)
	// A quantity, such as 20th, 3.5, 10-year or 1,000,000, is a code only when it is the whole query.
	quantity = regexp.MustCompile(`^\d+(,\d+)*(\PL\d+)?(\PL?[a-z]+)*$`)
	// A spaced code is like "iso 9001" or "kx 4471 b".
	spacedCode = regexp.MustCompile(`^[a-z]{1,4} \d+( [a-z]{1,2})?$`)
	dash       = regexp.MustCompile(`\p{Pd}`)
)

// A code is a part number, a version or the like, folded. The index has only its words, in which KX-4471-B and
// KX4471B differ, while 2.3.1 and "2 3 1" do not. People mean the opposite.
type code struct {
	text   string
	parts  []string // its runs of letters and of digits
	spaced bool
}

func newCode(text string) (code, bool) {
	if version.MatchString(text) {
		text = text[1:]
	}
	c := code{text: text, parts: partPattern.FindAllString(text, -1)}
	return c, len(c.parts) > 1 && len(text) <= maxWordLength && strings.ContainsAny(text, "0123456789")
}

// asCode reports whether all of text is one code.
func asCode(text string) (code, bool) {
	text = strings.Trim(fold(text), " \t\r\n\"“”„«»'?!.,#")
	c, ok := newCode(text)
	c.spaced = spacedCode.MatchString(text)
	return c, ok && (c.spaced || codePattern.FindString(text) == text)
}

func codesIn(text string) (codes []code) {
	for _, word := range codePattern.FindAllString(fold(text), -1) {
		if c, ok := newCode(word); ok && !quantity.MatchString(word) && len(codes) < maxCodes {
			codes = append(codes, c)
		}
	}
	return codes
}

func (c code) numeric() bool { return !strings.ContainsAny(c.text, "abcdefghijklmnopqrstuvwxyz") }

// forms lists the phrases under which the index may have the code.
func (c code) forms() []string {
	apart := strings.Join(c.parts, " ")
	if c.numeric() {
		return []string{apart, "v" + apart}
	}
	if len(c.parts)-1 > maxGaps {
		return []string{apart, Words(c.text), strings.Join(c.parts, "")}
	}
	forms := c.parts[:1]
	for _, part := range c.parts[1:] {
		var longer []string
		for _, form := range forms {
			longer = append(longer, form+" "+part, form+part)
		}
		forms = longer
	}
	return forms
}

// findCode returns the chunks that write c, of the first limit that have its words.
func (s *Searcher) findCode(ctx context.Context, scope store.Scope, c code, limit int) ([]int64, error) {
	ids, err := s.store.Index().Phrases(ctx, scope, c.forms(), limit)
	if err != nil || !c.numeric() {
		return ids, err
	}
	// Between numbers the punctuation counts, and so does a further number at either end.
	literal := dash.ReplaceAllLiteralString(regexp.QuoteMeta(c.text), `\p{Pd}`)
	written := regexp.MustCompile(`(^|[^\d.]|\D\.)` + literal + `($|[^\d.]|\.$|\.\D)`)
	chunks, err := s.store.Chunks(ctx, ids)
	var found []int64
	for _, chunk := range chunks {
		if written.MatchString(fold(chunk.Content)) {
			found = append(found, chunk.ID)
		}
	}
	return found, err
}
