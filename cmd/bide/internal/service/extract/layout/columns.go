package layout

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// maxDepth is how deeply columns are looked for inside columns.
	maxDepth = 3

	// maxColumns is the most that a page or a table has. More strips than this are scattered labels.
	maxColumns = 100

	// smallPrint is how many times larger a page's text is than a running header that stands close to it.
	smallPrint = 1.25
)

// readColumns reads each run of bands that a gutter parts a column at a time, and the rest from the top.
func (r *reader) readColumns(fragments []*fragment, depth int) {
	bands, done := bandsOf(fragments), 0
	for i := 0; i < len(bands) && depth < maxDepth; {
		from, to, cover := sideBySide(bands, done, i)
		if columns := columnsOf(fragmentsIn(bands[from:to]), cover); len(columns) > 1 && !isRuledRow(bands, from, to) {
			r.readColumn(bands[done:from])
			for _, column := range columns {
				r.readColumns(column, depth+1)
			}
			done = to
		}
		i = max(to, i+1)
	}
	r.readColumn(bands[done:])
}

// isRuledRow reports whether a run of bands is a few lines between two rules, with more cells beyond one of them.
func isRuledRow(bands []band, from, to int) bool {
	const tallestRow = 8 // bands
	if from == 0 || to == len(bands) || to-from > tallestRow || !bands[from-1].isRule() || !bands[to].isRule() {
		return false
	}
	hasCells := func(beyond []band) bool {
		return slices.ContainsFunc(beyond, func(b band) bool { return len(b.fragments) > 1 })
	}
	return hasCells(bands[max(from-3, 0):from]) || hasCells(bands[to:min(to+3, len(bands))])
}

// sideBySide returns the run of bands around the ith through which a gap runs down, and the strips that they
// cover. A line that stands apart at either end, as a running header does, is left out.
func sideBySide(bands []band, first, i int) (from, to int, cover []span) {
	apart := func(b, other int) bool {
		gap := max(bands[other].from-bands[b].to, bands[b].from-bands[other].to)
		smaller := gap > bands[b].size && bands[other].size > smallPrint*bands[b].size
		return (smaller || gap > 1.6*bands[b].size) && bands[b].length() < 1.5*bands[b].size
	}
	cover = strips(nil, bands[i].fragments)
	if len(cover) < 2 || len(cover) > maxColumns || i+1 < len(bands) && apart(i, i+1) {
		return i, i, nil
	}
	for to = i + 1; to < len(bands); to++ {
		wider := strips(cover, bands[to].fragments)
		if len(wider) < 2 || len(wider) > maxColumns {
			break
		}
		cover = wider
	}
	// One column may start higher than the other.
	for from = i; from > first && len(strips(nil, bands[from-1].fragments)) == 1; from-- {
		wider := strips(cover, bands[from-1].fragments)
		if len(wider) != len(cover) {
			break
		}
		cover = wider
	}
	for from < i && apart(from, from+1) {
		from++
	}
	for to-1 > i && apart(to-1, to-2) {
		to--
	}
	return from, to, strips(nil, fragmentsIn(bands[from:to]))
}

// A strip is the text between two gaps that run down.
type strip struct {
	fragments []*fragment
	lines     []line
	texts     []string
	flows     bool
}

func newStrip(fragments []*fragment) strip {
	s := strip{fragments: fragments, lines: linesOf(fragments)}
	for _, l := range s.lines {
		s.texts = append(s.texts, l.text())
	}
	s.flows = flows(s.lines, s.texts)
	return s
}

// columnsOf parts fragments at those gaps between the strips that are gutters, and not gaps between cells.
func columnsOf(fragments []*fragment, cover []span) [][]*fragment {
	if len(cover) < 2 {
		return nil
	}
	parts := make([][]*fragment, len(cover))
	for _, f := range fragments {
		i := reaching(cover, f.Left)
		parts[i] = append(parts[i], f)
	}
	all := make([]strip, len(parts))
	for i, part := range parts {
		all[i] = newStrip(part)
	}
	allFlow := count(all, func(s strip) bool { return s.flows }) == len(all)
	columns := [][]*fragment{parts[0]}
	for i, right := range all[1:] {
		if gap := cover[i+1].from - cover[i].to; !all[i].hasSpacesOf(gap) && isGutter(all[i], right, len(all), allFlow) {
			columns = append(columns, nil)
		}
		columns[len(columns)-1] = append(columns[len(columns)-1], right.fragments...)
	}
	backward := count(fragments, func(f *fragment) bool { return f.words != nil && f.words[len(f.words)-1].isRightToLeft() })
	if 2*backward > len(fragments) {
		slices.Reverse(columns)
	}
	return columns
}

func isGutter(left, right strip, strips int, allFlow bool) bool {
	fewest := min(len(left.lines), len(right.lines))
	turns := turnsTaken(left.fragments, right.fragments)
	switch {
	case turns > 1+fewest/4:
		// Stored across the gap. Prose is stored so a line at a time, and a table's wordy cells are not.
		return allFlow && turns >= fewest
	case left.flows || right.flows:
		// Side headings take turns with their text, and stay with it.
		return (fewest > 1 || left.hasTable() || right.hasTable()) && (turns == 1 || left.flows && right.flows)
	case fewest < 2:
		return left.hasTable() && right.hasTable()
	}
	// Stored one after the other, and neither is prose: two lists, unless the lines pair up as rows.
	labels := count(left.texts, func(text string) bool { return strings.HasSuffix(text, ":") })
	rowLike := strips > 2 || mostlyFigures(left.texts) || mostlyFigures(right.texts) || 2*labels > len(left.texts)
	return !rowLike || 2*paired(left.lines, right.lines) <= fewest
}

// hasSpacesOf reports whether a short strip's words are about as far apart as gap, which is then only spaces
// that happen to line up.
func (s strip) hasSpacesOf(gap float64) bool {
	const longRiver = 6 // lines
	if len(s.lines) > longRiver {
		return false
	}
	spaces, wide := 0, 0
	for _, l := range s.lines {
		words := l.words()
		for i, w := range words[1:] {
			if spaces++; words[i].gap(w.place) > 0.7*gap {
				wide++
			}
		}
	}
	return 3*wide > spaces
}

func (s strip) hasTable() bool {
	return slices.ContainsFunc(s.fragments, (*fragment).isTable)
}

// turnsTaken counts how often the stored text passes from one side to the other.
func turnsTaken(left, right []*fragment) (turns int) {
	var both []int // each one's order, with its side in the lowest bit
	for side, fragments := range [][]*fragment{left, right} {
		for _, f := range fragments {
			if !f.isRule() {
				both = append(both, 2*f.order+side)
			}
		}
	}
	slices.Sort(both)
	for i := 1; i < len(both); i++ {
		turns += (both[i] ^ both[i-1]) & 1
	}
	return turns
}

// paired counts the lines on the left that are level with one on the right.
func paired(left, right []line) int {
	return count(left, func(l line) bool {
		return len(within(right, func(r line) float64 { return r.baseline }, l.baseline-l.size/4, l.baseline+l.size/4)) > 0
	})
}

// flows reports whether lines are prose: many of them reach the margin in the middle of a sentence.
func flows(lines []line, texts []string) bool {
	const narrowest = 8 // ems
	widest, wraps := 0.0, 0
	for _, l := range lines {
		widest = max(widest, l.width())
	}
	for i := 1; i < len(lines); i++ {
		l := lines[i-1]
		if l.width() > max(0.7*widest, narrowest*l.size) && lines[i].baseline-l.baseline < 2.5*l.size &&
			!l.hasCells() && isWordy(texts[i-1]) && goesOn(texts[i-1], texts[i]) {
			wraps++
		}
	}
	return wraps > 0 && 4*wraps >= len(lines)
}

func (l line) width() float64 { return l.fragments[len(l.fragments)-1].Right - l.fragments[0].Left }

// hasCells reports whether a line has a gap that is too wide for a justified space.
func (l line) hasCells() bool {
	const widestSpace = 3 // ems
	for i, f := range l.fragments[1:] {
		if f.Left-l.fragments[i].Right > widestSpace*l.size {
			return true
		}
	}
	return false
}

// goesOn reports whether next reads as the rest of a sentence.
func goesOn(text, next string) bool {
	first := firstRune(next)
	return unicode.IsLetter(first) && !unicode.IsUpper(first) && !unicode.Is(unicode.Sentence_Terminal, lastRune(text))
}

// isWordy reports whether text is several words, and mostly letters.
func isWordy(text string) bool {
	letters, all := 0, 0
	for _, c := range text {
		if all++; unicode.IsLetter(c) {
			letters++
		}
	}
	return 3*letters > 2*all && (strings.Count(text, " ") >= 2 || isWide(firstRune(text)))
}
