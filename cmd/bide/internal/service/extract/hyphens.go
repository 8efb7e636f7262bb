package extract

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// lineEndHyphen is what PDFium puts in place of a hyphen and the line break after it.
const lineEndHyphen = "\ufffe"

// A vocabulary is the words of a page, in lower case. It tells a hyphen that broke a word
// at a line's end ("us-ing") from one that joins two ("open-domain").
type vocabulary map[string]bool

func newVocabulary(page string) vocabulary {
	v := vocabulary{}
	apart := func(c rune) bool { return !isAlphanumeric(c) && c != '-' && c != '\ufffe' }
	for word := range strings.FieldsFuncSeq(strings.ToLower(page), apart) {
		v[word] = true
	}
	return v
}

// mendHyphens drops each lineEndHyphen in a page's blocks, or makes it a hyphen.
func mendHyphens(page []document.Block) []document.Block {
	var all strings.Builder
	for _, b := range page {
		all.WriteString(b.Text + " ")
	}
	if strings.Contains(all.String(), lineEndHyphen) {
		words := newVocabulary(all.String())
		for i := range page {
			page[i].Text = words.mend(page[i].Text)
		}
	}
	return page
}

// joinAtHyphens does to lines what PDFium does to its own.
func joinAtHyphens(lines []string) []string {
	text := brokenWord.ReplaceAllString(strings.Join(lines, "\n"), "$1"+lineEndHyphen)
	return strings.Split(text, "\n")
}

var brokenWord = regexp.MustCompile(`(\pL)-\n`)

func (v vocabulary) mend(text string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, lineEndHyphen)
		if b.WriteString(before); !found {
			return b.String()
		}
		left := before[len(strings.TrimRightFunc(before, isAlphanumeric)):]
		right := after[:len(after)-len(strings.TrimLeftFunc(after, isAlphanumeric))]
		if v.compound(left, right) {
			b.WriteByte('-')
		}
		text = after
	}
}

func (v vocabulary) compound(left, right string) bool {
	last, first := lastRune(left), firstRune(right)
	// No typesetter breaks a word at a digit, at a change of case or after one letter.
	if !unicode.IsLetter(last) || !unicode.IsLetter(first) || unicode.IsUpper(last) != unicode.IsUpper(first) ||
		len(left) == 1 {
		return true
	}
	left, right = strings.ToLower(left), strings.ToLower(right)
	const particle = 3 // letters: "in" and "to" are words, but so is "into"
	bothWords := len(left) > particle && len(right) > particle && v[left] && v[right]
	return !v[left+right] && (v[left+"-"+right] || bothWords)
}
