package search

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const (
	digits   = "0123456789"
	maxCodes = 4 // in one query
	// maxGaps bounds the ways to write a code, which double with each gap between its parts.
	maxGaps = 5
	// maxCodeChunks is how many chunks with a code's words are considered.
	maxCodeChunks = 10_000
)

var (
	codePattern = regexp.MustCompile(`[a-z0-9]+(?:[._/:,-][a-z0-9]+)*`)
	partPattern = regexp.MustCompile(`[a-z]+|[0-9]+`)
	version     = regexp.MustCompile(`^v\d+(\.\d+)+$`)
	// A quantity, such as 20th, 3.5, 10-year or 1,000,000, is a code only when it is the whole query.
	quantity = regexp.MustCompile(`^\d+(,\d+)*(\PL\d+)?(\PL?[a-z]+)*$`)
	// A spaced code is like "iso 9001" or "kx 4471 b".
	spacedCode = regexp.MustCompile(`^[a-z]{1,4} \d+( [a-z]{1,2})?$`)
	// An identifier has three digits or more and is no date. Q3 or 2026-01-05 may be there in other words.
	threeDigits = regexp.MustCompile(`\d.*\d.*\d`)
	date        = regexp.MustCompile(`^(\d{4}(\D\d\d?){2}|(\d\d?\D){2}\d{4})$`)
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
	return c, len(c.parts) > 1 && len(text) <= maxWordLength && strings.ContainsAny(text, digits)
}

// asCode reports whether all of text is one code.
func asCode(text string) (code, bool) {
	text = strings.Trim(foldDashes(text), " \t\r\n\"“”„«»'?!.,#")
	c, ok := newCode(text)
	c.spaced = spacedCode.MatchString(text)
	return c, ok && (c.spaced || codePattern.FindString(text) == text)
}

func codesIn(text string) (codes []code) {
	for _, word := range codePattern.FindAllString(foldDashes(text), -1) {
		if c, ok := newCode(word); ok && !quantity.MatchString(word) && len(codes) < maxCodes {
			codes = append(codes, c)
		}
	}
	return codes
}

func (c code) numeric() bool { return !strings.ContainsAny(c.text, "abcdefghijklmnopqrstuvwxyz") }

// identifier reports whether the code has no synonym, so that documents without it are about something else.
func (c code) identifier() bool { return threeDigits.MatchString(c.text) && !date.MatchString(c.text) }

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

// writtenIn reports whether a text has the code.
func (c code) writtenIn(text string) bool {
	text = foldDashes(text)
	if !c.numeric() {
		return hasPhrase(partPattern.FindAllString(text, -1), c.parts)
	}
	// Between numbers the punctuation counts, and so does a further number at either end.
	for at := 0; ; at++ {
		next := strings.Index(text[at:], c.text)
		if next < 0 {
			return false
		}
		at += next
		before, after := strings.TrimSuffix(text[:at], "."), strings.TrimPrefix(text[at+len(c.text):], ".")
		if strings.TrimRight(before, digits) == before && strings.TrimLeft(after, digits) == after {
			return true
		}
	}
}

// findCode returns the chunks in scope that have c, in their text or in their file's name.
func (s *Searcher) findCode(ctx context.Context, scope store.Scope, c code) ([]int64, error) {
	found, err := s.store.Index().Phrases(ctx, scope, c.forms(), maxCodeChunks)
	if err != nil {
		return nil, err
	}
	if c.numeric() {
		chunks, err := s.store.Chunks(ctx, found)
		if err != nil {
			return nil, err
		}
		found = nil
		for _, chunk := range chunks {
			if c.writtenIn(chunk.Content) {
				found = append(found, chunk.ID)
			}
		}
	}
	return s.withDocuments(ctx, scope, found, s.names.havingCode(scope.Collection, c))
}

// withDocuments returns the chunks in scope that are among found, or belong to one of the documents.
func (s *Searcher) withDocuments(ctx context.Context, scope store.Scope, found []int64, ids []string) ([]int64, error) {
	for documents := range slices.Chunk(ids, MaxDocuments) {
		chunks, err := s.store.ChunksOf(ctx, documents)
		if err != nil {
			return nil, err
		}
		found = append(found, chunks...)
	}
	return scope.Within(found).Only, nil
}

// foldDashes is fold, with a hyphen for each kind of dash.
func foldDashes(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Pd, r) {
			return '-'
		}
		return r
	}, fold(text))
}
