package layout

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A word is glyphs that touch, on one baseline and in one size.
type word struct {
	text string
	place
}

// wordGap is the narrowest space, in ems.
const wordGap = 0.16

func wordsOf(glyphs []glyph, rules ruling) []word {
	words := make([]word, 0, len(glyphs)/4)
	var text []byte
	fromTheLeft(glyphs)
	for len(glyphs) > 0 {
		at, n := glyphs[0].place, 1
		for ; n < len(glyphs) && touches(at, glyphs[n-1], glyphs[n]) && !rules.parts(at, glyphs[n].place); n++ {
			at.left, at.right = min(at.left, glyphs[n].left), max(at.right, glyphs[n].right)
		}
		letters := glyphs[:n]
		if slices.ContainsFunc(letters, glyph.isRightToLeft) {
			letters = fromTheRight(letters)
		}
		text = text[:0]
		for _, g := range letters {
			text = utf8.AppendRune(text, g.char)
		}
		words, glyphs = append(words, word{string(text), at}), glyphs[n:]
	}
	return words
}

// touches reports whether next goes on with a word that so far stands at w and ends with last.
func touches(w place, last, next glyph) bool {
	if isMark(next.char) || isMark(last.char) {
		return !next.spaced && w.gap(next.place) < w.size && math.Abs(next.baseline-w.baseline) < w.size
	}
	return !next.spaced && math.Abs(next.baseline-w.baseline) < 0.1*w.size && math.Abs(next.size-w.size) < 0.1*w.size &&
		w.gap(next.place) < cellGap*w.size && next.right > last.left && next.isRightToLeft() == last.isRightToLeft()
}

// withFractions makes one word, such as 1/2, of what stands over and under a bar. The bar must be level with
// the text beside it, which the rule over a column's total is not.
func withFractions(words []word, across []rule) []word {
	const longestBar = 200
	var x index
	at := map[*place]*word{}
	for _, bar := range across {
		if bar.length() > longestBar {
			continue
		}
		if x == nil {
			x = newIndex(words, func(w *word) *place { at[&w.place] = w; return &w.place })
		}
		over, under, beside := x.around(bar)
		if beside == nil || !bar.fits(over, under) {
			continue
		}
		first := at[over[0]]
		text := term(over, at) + "/" + term(under, at)
		*first = word{text, place{bar.from, bar.to, beside.baseline, beside.size, false, true}}
	}
	return slices.DeleteFunc(words, func(w word) bool { return w.text == "" })
}

func (x index) around(bar rule) (over, under []*place, beside *place) {
	for _, p := range x.find(bar.at-largestType/2, bar.at+largestType/2, span{bar.from - largestType, bar.to + largestType}) {
		depth, gap := (p.baseline-bar.at)/p.size, p.gap(place{left: bar.from, right: bar.to})/p.size
		switch middle := p.middle().X; {
		case middle < bar.from || middle > bar.to:
			if 0.15 < depth && depth < 0.45 && gap < 1 && (beside == nil || p.size > beside.size) {
				beside = p
			}
		case 0 <= depth && depth <= 0.5:
			return nil, nil, nil // it runs through text
		case -1.2 < depth && depth < 0:
			over = append(over, p)
		case 0.5 < depth && depth < 1.6:
			under = append(under, p)
		}
	}
	return over, under, beside
}

// fits reports whether both terms are centred on the bar, and the wider is about as long.
func (bar rule) fits(terms ...[]*place) bool {
	spare := math.Inf(1)
	for _, t := range terms {
		if len(t) == 0 {
			return false
		}
		sortBy(t, func(p *place) float64 { return p.left })
		left, right := (t[0].left-bar.from)/t[0].size, (bar.to-t[len(t)-1].right)/t[0].size
		if min(left, right) < -0.3 || math.Abs(left-right) > 0.5 {
			return false
		}
		spare = min(spare, left)
	}
	return spare < 0.6
}

// term takes the text of a numerator or a denominator out of its words.
func term(places []*place, at map[*place]*word) string {
	var words []word
	for _, p := range places {
		if w := at[p]; w.text != "" {
			words, w.text = append(words, *w), ""
		}
	}
	text := join(words)
	if strings.ContainsAny(text, " +-−/·×") {
		return "(" + text + ")"
	}
	return text
}

// Text that is raised or lowered stands between one of the first two and Level. Unicode keeps these
// characters for a program's own use.
const (
	Raised  = '\ufdd0'
	Lowered = '\ufdd1'
	Level   = '\ufdd2'
)

// join returns the text of a line's words, which are in order from the left.
func join(words []word) string {
	if len(words) == 1 {
		return words[0].text
	}
	var b strings.Builder
	var base word // the last word that is level
	words, shift := inReadingOrder(words), Level
	for i, w := range words {
		next := Level
		if i > 0 && words[i-1].gap(w.place) < cellGap*base.size {
			next = w.shiftFrom(base)
		}
		if next != shift && shift != Level {
			b.WriteRune(Level)
		}
		// PDFium may put a space of its own before a note's mark.
		if i > 0 && isApart(words[i-1], w) && (next == Level || words[i-1].gap(w.place) >= wordGap*base.size) ||
			i == 1 && next == Level && base.shiftFrom(w) == Raised {
			b.WriteByte(' ')
		}
		if next != shift && next != Level {
			b.WriteRune(next)
		}
		if b.WriteString(w.text); next == Level {
			base = w
		}
		shift = next
	}
	if shift != Level {
		b.WriteRune(Level)
	}
	return b.String()
}

func (w word) shiftFrom(base word) rune {
	rise, scale := (base.baseline-w.baseline)/base.size, w.size/base.size
	switch {
	case rise > 0.15 && scale < 0.9, rise > 0.25 && scale < 1.05 && base.gap(w.place) < wordGap*base.size:
		return Raised
	case rise < -0.08 && scale < 0.9 && scale > 0.5:
		return Lowered
	}
	return Level
}

// isApart reports whether a space belongs between two words.
func isApart(last, next word) bool {
	gap := last.gap(next.place) / max(last.size, next.size)
	switch {
	case last.isRightToLeft() || next.isRightToLeft():
		return gap >= wordGap || lastRune(last.text) < unicode.MaxASCII && unicode.IsLetter(lastRune(last.text))
	case joinsWide(last.text, next.text):
		return gap >= cellGap || next.spaced && gap >= wordGap
	}
	return next.spaced && next.left > last.left || gap >= wordGap
}

var listMarker = regexp.MustCompile(`^(?:[^\pL\pN\p{Sc}#%]|o|\(?(?:\d{1,3}|\pL|[ivx]{2,4})\)|(?:\d{1,2}|\pL|[ivxIVX]{2,4})\.|\[\d{1,3}\])$`)

func isMark(c rune) bool { return c >= 0x0300 && unicode.Is(unicode.Mn, c) }

// isWide reports whether c is of a script that has no spaces between words.
func isWide(c rune) bool { return 0x3000 <= c && c <= 0x9fff || 0xff01 <= c && c <= 0xff60 }

func joinsWide(before, after string) bool {
	return isWide(lastRune(before)) && isWide(firstRune(after))
}

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

func firstRune(text string) rune {
	c, _ := utf8.DecodeRuneInString(text)
	return c
}

func lastRune(text string) rune {
	c, _ := utf8.DecodeLastRuneInString(text)
	return c
}
