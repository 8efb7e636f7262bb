package extract

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// lineEndHyphen stands for a hyphen and the line break after it, until the page's words are known.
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

// joinAtHyphens joins each line that ends in a hyphen to the next, with a lineEndHyphen.
func joinAtHyphens(lines []string) []string {
	var text strings.Builder
	for i, line := range lines {
		switch {
		case i == len(lines)-1:
			text.WriteString(line)
		case endsInHyphen(line):
			text.WriteString(line[:len(line)-utf8.RuneLen(lastRune(line))] + lineEndHyphen)
		default:
			text.WriteString(line + "\n")
		}
	}
	return strings.Split(text.String(), "\n")
}

func endsInHyphen(line string) bool {
	last, n := utf8.DecodeLastRuneInString(line)
	return strings.ContainsRune("-\u2010\u00ad", last) && isAlphanumeric(lastRune(line[:len(line)-n]))
}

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
