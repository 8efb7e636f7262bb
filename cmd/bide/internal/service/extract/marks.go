package extract

import (
	"regexp"
	"slices"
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
	case before == utf8.RuneError, unicode.IsSpace(before), before == '^':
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

func wouldJoinNumbers(before, after string) bool {
	return unicode.IsDigit(lastRune(before)) && unicode.IsDigit(firstRune(after))
}

// A look is how a run of text is set, as far as that changes what it says.
type look struct {
	raised, lowered, struck bool
}

// A shift is raised or lowered text in the paragraph being written.
type shift struct {
	look
	end int
}

// writeAs has walk write text that is set in a given way.
func (r *reader) writeAs(l look, walk func()) {
	switch {
	case l.struck:
		r.writeStruck(walk)
	case l.raised:
		r.writeShifted(l, raisedMark, walk)
	case l.lowered:
		r.writeShifted(l, loweredMark, walk)
	default:
		walk()
	}
}

func (r *reader) writeShifted(l look, mark func(rune, string) string, walk func()) {
	start, earlier := len(r.line), r.lastShift
	r.lastShift = shift{}
	walk()
	if start >= len(r.line) {
		r.lastShift = earlier
		return
	}
	if earlier != (shift{l, start}) { // editors cut one exponent into several runs
		before, _ := utf8.DecodeLastRune(r.line[:start])
		r.line = slices.Insert(r.line, start, []byte(mark(before, string(r.line[start:])))...)
	}
	r.lastShift = shift{l, len(r.line)}
}

// writeStruck leaves out what walk writes, which would otherwise be found and quoted as if it stood.
func (r *reader) writeStruck(walk func()) {
	spaced := false
	blocks := r.capture(func() {
		walk()
		spaced = slices.Contains(r.line, ' ')
	})
	if len(blocks) > 0 {
		r.warnStruck()
	}
	if spaced {
		r.write(" ")
	}
}

func (r *reader) warnStruck() {
	r.warn("Skipped text that is struck out. If it should be found, remove the line through it.")
}
