package extract

import (
	"strings"
	"unicode"
)

// lineEndHyphen is what PDFium puts in place of a hyphen and the line break after it.
const lineEndHyphen = "\ufffe"

// A vocabulary is the words seen so far in a file, in lower case. It tells a hyphen that broke a word
// at a line's end ("us-ing") from one that joins two ("open-domain").
type vocabulary map[string]bool

func (v vocabulary) learn(text string) {
	apart := func(c rune) bool { return !isAlphanumeric(c) && c != '-' && c != '\ufffe' }
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), apart) {
		v[word] = true
	}
}

// mend drops each lineEndHyphen, or makes it a hyphen.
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
	return !v[left+right] && (v[left+"-"+right] || len(left) > particle && len(right) > particle && v[left] && v[right])
}
