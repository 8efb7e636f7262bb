package extract

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unwrap joins the lines of a paragraph. A break stays where the writer meant it, as in a list or a
// table, and goes where a line of prose only reached the margin, so that no chunk ends there.
func unwrap(lines []string) string {
	longest, sentences := 0, false
	for i, line := range lines {
		longest = max(longest, width(line))
		sentences = sentences || endsSentence(line) || i > 0 && isSmall(firstRune(line))
	}
	var b strings.Builder
	for i, line := range lines {
		switch {
		case i == 0:
		case !sentences || !wrapped(lines[i-1], line, longest):
			b.WriteByte('\n')
		case !joinsWithoutSpace(lines[i-1], line):
			b.WriteByte(' ')
		}
		b.WriteString(line)
	}
	return b.String()
}

var itemNumber = regexp.MustCompile(`^(?:\d{1,2}(?:\.\d+)*[.)]|\(?[a-z]\)|\(\d{1,2}\)) `)

func wrapped(line, next string, longest int) bool {
	const narrowest = 25 // characters: a newspaper's column
	first := firstRune(next)
	if !isAlphanumeric(first) && !strings.ContainsRune(`("“‘«`, first) {
		return false // a bullet
	}
	if itemNumber.MatchString(next) && (endsSentence(line) || strings.ContainsRune(":;", lastRune(line))) {
		return false
	}
	n := width(line)
	return n >= narrowest && (unicode.IsLower(first) && !endsSentence(line) || n >= longest*3/4 && isProse(line))
}

// width counts wide characters twice, and averages the lines that have been joined at a hyphen.
func width(line string) int {
	n := 0
	for _, c := range line {
		if n++; unspaced(c) {
			n++
		}
	}
	return n / (1 + strings.Count(line, lineEndHyphen))
}

// isProse reports whether a line is mostly letters, and few of them capitals.
func isProse(line string) bool {
	small, all := 0, 0
	for _, c := range line {
		if isSmall(c) || unicode.IsMark(c) {
			small++
		}
		if c != ' ' {
			all++
		}
	}
	return 3*small >= 2*all
}

// joinsWithoutSpace reports whether two texts meet in a script that has no spaces between words.
func joinsWithoutSpace(before, after string) bool {
	return unspaced(lastRune(before)) && unspaced(firstRune(after))
}

func unspaced(c rune) bool {
	return c > unicode.MaxLatin1 &&
		(strings.ContainsRune("ー，、。", c) || unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana))
}

var breaksToSpaces = strings.NewReplacer("\n", " ")

func oneLine(text string) string { return breaksToSpaces.Replace(text) }

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// isSmall reports whether c is a letter other than a capital, as all are in most scripts.
func isSmall(c rune) bool { return unicode.IsLetter(c) && !unicode.IsUpper(c) }

func endsSentence(text string) bool { return unicode.Is(unicode.Sentence_Terminal, lastRune(text)) }

func firstRune(text string) rune {
	c, _ := utf8.DecodeRuneInString(text)
	return c
}

func lastRune(text string) rune {
	c, _ := utf8.DecodeLastRuneInString(text)
	return c
}
