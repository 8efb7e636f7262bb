package layout

import (
	"slices"
	"strings"
	"unicode"
)

func isRightToLeft(c rune) bool {
	return c >= 0x0590 && (c <= 0x08ff || 0xfb1d <= c && c <= 0xfdff || 0xfe70 <= c && c <= 0xfefc) && !unicode.IsDigit(c)
}

func (g glyph) isRightToLeft() bool { return isRightToLeft(g.char) }

func (w word) isRightToLeft() bool { return strings.ContainsFunc(w.text, isRightToLeft) }

// fromTheLeft puts each stored line that has Arabic or Hebrew in the order of its glyphs' places. Programs
// store such lines in every order, and PDFium turns parts of them round again.
func fromTheLeft(glyphs []glyph) {
	for len(glyphs) > 0 {
		n := 1
		for n < len(glyphs) && onOneLine(glyphs[0].baseline, glyphs[n].baseline, max(glyphs[0].size, glyphs[n].size)) {
			n++
		}
		if line := glyphs[:n]; slices.ContainsFunc(line, glyph.isRightToLeft) {
			sortBy(line, func(g glyph) float64 { return g.middle().X })
			for i, reach := 0, line[0].right; i < n; i++ {
				line[i].spaced = line[i].left-reach >= wordGap*line[i].size
				reach = max(reach, line[i].right)
			}
		}
		glyphs = glyphs[n:]
	}
}

// fromTheRight turns a word's glyphs into reading order, with each mark after the letter that it is nearest.
func fromTheRight(w []glyph) []glyph {
	letters := slices.DeleteFunc(slices.Clone(w), func(g glyph) bool { return isMark(g.char) })
	const longestWord = 100
	if len(letters) == 0 || len(w) > longestWord {
		letters, w = slices.Clone(w), nil
	}
	// A ligature's letters share a place. Those of a whole word are in order, and PDFium has swapped lam and alef.
	sortBy(letters, func(g glyph) float64 { return -g.middle().X })
	same := func(i int) bool { return i+1 < len(letters) && letters[i].middle() == letters[i+1].middle() }
	for i := 1; i < len(letters); i++ {
		if letters[i].char == 'ل' && strings.ContainsRune("اأإآ", letters[i-1].char) && same(i-1) && !same(i) {
			letters[i-1].char, letters[i].char = letters[i].char, letters[i-1].char
		}
	}
	for _, mark := range w {
		if isMark(mark.char) {
			i := slices.IndexFunc(letters, func(g glyph) bool { return !isMark(g.char) && g.left <= mark.middle().X })
			if i < 0 {
				i = len(letters) - 1
			}
			letters = slices.Insert(letters, i+1, mark)
		}
	}
	return letters
}

// inReadingOrder reverses each run of words in a script that is read from the right. In a line that is
// mostly in such a script, the runs go from the right too.
func inReadingOrder(words []word) []word {
	backward := word.isRightToLeft
	forward := func(w word) bool { return !backward(w) && strings.ContainsFunc(w.text, isAlphanumeric) }
	n := count(words, backward)
	if n == 0 {
		return words
	}
	words = slices.Clone(words)
	inner, outer := backward, forward
	if n >= count(words, forward) {
		slices.Reverse(words)
		faceBrackets(words)
		inner, outer = forward, backward
	}
	for i := 0; i < len(words); i++ {
		if inner(words[i]) {
			end := i
			for j := i; j < len(words) && !outer(words[j]); j++ {
				if inner(words[j]) {
					end = j
				}
			}
			slices.Reverse(words[i : end+1])
			i = end
		}
	}
	return words
}

// faceBrackets has each bracket that touches a word face it. Programs differ on which of the two they store.
func faceBrackets(words []word) {
	touch := func(i int) bool {
		return i >= 0 && i+1 < len(words) && words[i].gap(words[i+1].place) < wordGap*words[i].size
	}
	for i, w := range words {
		if (w.text == "(" || w.text == ")") && touch(i-1) != touch(i) {
			if words[i].text = "("; touch(i - 1) {
				words[i].text = ")"
			}
		}
	}
}
