package extract

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file says how plain text spells what a page shows by position or by a stroke of the pen.

// checkbox spells a box that can be ticked.
func checkbox(ticked bool) string {
	if ticked {
		return "☒"
	}
	return "☐"
}

// ordinalEnding matches what is raised in "1st", "2e" and "3.o".
var ordinalEnding = regexp.MustCompile(`^(?:st|nd|rd|th|e|er|re|ère|ème|o|a)(?:\PL|$)`)

// raisedMark returns what goes between a character and the raised text after it. A caret keeps an
// exponent or a note's mark from joining the number or word before it, while "1st" and "Mme" stay whole.
func raisedMark(before rune, text string) string {
	first := firstRune(text)
	switch {
	case before == utf8.RuneError, unicode.IsSpace(before), before == '^', before == '√':
		return ""
	case unicode.IsDigit(first), strings.ContainsRune("-−–+", first):
		return "^"
	case !unicode.IsLetter(first), unicode.IsDigit(before) && ordinalEnding.MatchString(text):
		return ""
	case unicode.IsLetter(before) && len(text) > 1 && !strings.ContainsFunc(text, notLetter):
		return ""
	}
	return "^"
}

func notLetter(c rune) bool { return !unicode.IsLetter(c) }

// loweredMark is raisedMark for lowered text. Only two numbers are kept apart, as people type H2O.
func loweredMark(before rune, text string) string {
	if unicode.IsDigit(before) && unicode.IsDigit(firstRune(text)) {
		return "_"
	}
	return ""
}

var raisedNumerator = regexp.MustCompile(`\^\d{1,3}[/⁄]$`)

// endFraction is for a line that lowered text will follow. If that makes a fraction of a raised number and a
// slash, the number is no exponent, and a space takes the place of its caret.
func endFraction(line []byte) {
	end := line[max(len(line)-len("^000⁄"), 0):]
	if m := raisedNumerator.FindIndex(end); m != nil {
		end[m[0]] = ' '
	}
}

func wouldJoinNumbers(before, after string) bool {
	return unicode.IsDigit(lastRune(before)) && unicode.IsDigit(firstRune(after))
}

// A textStyle is how a run of text is set, as far as that changes what it says.
type textStyle struct {
	raised, lowered, struck, hidden bool
	font                            string
	codeFont                        string // for the characters that are symbols' codes, if it is not font
}

// A shift is raised or lowered text in the paragraph being written.
type shift struct {
	raised bool
	end    int
}

// writeAs writes text that is set in a given way. What is struck out or hidden is left out, since it would
// be found and quoted as if it stood.
func (r *reader) writeAs(style textStyle, text string) {
	text = r.inUnicode(style, text)
	switch {
	case strings.TrimSpace(text) == "":
		r.write(text)
	case style.struck || style.hidden:
		if style.hidden {
			r.warn("Skipped hidden text. If it should be found, unhide it.")
		} else {
			r.warnStruck()
		}
		if strings.ContainsFunc(text, unicode.IsSpace) {
			r.write(" ")
		}
	case style.raised || style.lowered:
		before, _ := utf8.DecodeLastRune(r.line)
		switch {
		case r.lastShift == shift{style.raised, len(r.line)}: // editors cut one exponent into several runs
		case style.raised:
			text = raisedMark(before, text) + text
		default:
			text = loweredMark(before, text) + text
			endFraction(r.line)
		}
		r.line = append(r.line, text...)
		r.lastShift = shift{style.raised, len(r.line)}
	default:
		r.write(text)
	}
}

func (r *reader) warnStruck() {
	r.warn("Skipped text that is struck out. If it should be found, remove the line through it.")
}
