package layout

import (
	"math"
	"slices"
	"unicode"
)

// cellGap is the narrowest gap, in ems, between columns or cells. A typewriter's space is 0.6.
const cellGap = 0.7

// A fragment is words that follow each other closely on a line. A ruled table, or a rule, stands among
// fragments as one with no words.
type fragment struct {
	Box            // of the middle of its letters, so that close lines do not overlap
	baseline, size float64
	order          int // in the page's stored text
	words          []word
	table          *Table
}

func (f *fragment) across() span { return span{f.Left, f.Right} }

func (f *fragment) isRule() bool { return f.words == nil && f.table == nil }

func (f *fragment) isTable() bool { return f.table != nil }

func leftOf(f *fragment) float64 { return f.Left }

func orderOf(f *fragment) float64 { return float64(f.order) }

func fragmentsOf(words []word, rules ruling) (fragments []*fragment) {
	var before word
	for len(words) > 0 {
		at, n := words[0].place, 1
		for ; n < len(words) && !rules.parts(at, words[n].place); n++ {
			if !follows(at, words[:n], words[n]) && (n > 1 || !opensItem(before, words[0], words[1])) {
				break
			}
			w := words[n]
			if at.left, at.right = min(at.left, w.left), max(at.right, w.right); w.size > 0.95*at.size {
				at.baseline, at.size = w.baseline, w.size
			}
		}
		fragments = append(fragments, &fragment{
			Box:      Box{at.left, at.baseline - 0.6*at.size, at.right, at.baseline},
			baseline: at.baseline, size: at.size, order: len(fragments), words: words[:n:n],
		})
		before, words = words[n-1], words[n:]
	}
	return fragments
}

// follows reports whether next goes on with a fragment that so far stands at f and holds words.
func follows(f place, words []word, next word) bool {
	const dropCap = 1.8 // times the size of the text beside it
	size, last := max(f.size, next.size), words[len(words)-1]
	if !onOneLine(f.baseline, next.baseline, size) || size > dropCap*min(f.size, next.size) && f.gap(next.place) > wordGap*size {
		return false
	}
	if next.right < last.left && f.gap(next.place) < -wordGap*size {
		return false // it starts again under text that has run over from the cell before
	}
	return f.gap(next.place) < cellGap*size
}

// opensItem reports whether w is a list's marker, and next the first word of its item.
func opensItem(before, w, next word) bool {
	const indent, space = 4, 1.5 // ems at most
	endsLine := onOneLine(before.baseline, w.baseline, w.size) && before.gap(w.place) < space*w.size
	return !endsLine && onOneLine(w.baseline, next.baseline, next.size) && next.left > w.left &&
		w.gap(next.place) < indent*next.size && unicode.IsLetter(firstRune(next.text)) && listMarker.MatchString(w.text)
}

// onOneLine allows for raised and lowered text.
func onOneLine(a, b, size float64) bool { return math.Abs(a-b) < 0.55*size }

// A line is fragments on one baseline, from the left.
type line struct {
	fragments      []*fragment
	baseline, size float64
}

func (l *line) add(f *fragment) {
	if l.fragments = append(l.fragments, f); f.size > l.size {
		l.baseline, l.size = f.baseline, f.size
	}
}

// linesOf groups text by its baselines, from the top.
func linesOf(fragments []*fragment) []line {
	sorted := slices.DeleteFunc(slices.Clone(fragments), func(f *fragment) bool { return f.words == nil })
	sortBy(sorted, func(f *fragment) float64 { return f.baseline })
	return linesInOrder(sorted)
}

// linesInOrder starts a new line wherever a fragment is not level with those before it.
func linesInOrder(fragments []*fragment) (lines []line) {
	for _, f := range fragments {
		if n := len(lines); n == 0 || !onOneLine(lines[n-1].baseline, f.baseline, min(max(lines[n-1].size, f.size), 1.5*f.size)) {
			lines = append(lines, line{})
		}
		lines[len(lines)-1].add(f)
	}
	for _, l := range lines {
		sortBy(l.fragments, leftOf)
	}
	return lines
}

func (l line) text() string { return join(l.words()) }

// words returns the line's words from the left.
func (l line) words() (words []word) {
	for _, f := range l.fragments {
		words = append(words, f.words...)
	}
	// Text that has run over from one cell into the next must not be shuffled into it.
	overrun := false
	for i, f := range l.fragments[1:] {
		overrun = overrun || f.Left < l.fragments[i].Right && min(len(f.words), len(l.fragments[i].words)) > 1
	}
	if !overrun {
		sortBy(words, func(w word) float64 { return w.left })
	}
	return words
}

// typeSize is the size of the middle word, which a drop capital or a note's mark is not.
func (l line) typeSize() float64 {
	var sizes []float64
	for _, f := range l.fragments {
		for _, w := range f.words {
			for range 1 + len(w.text)/4 {
				sizes = append(sizes, w.size)
			}
		}
	}
	slices.Sort(sizes)
	return sizes[len(sizes)/2]
}

// A band is fragments with clear space above and below, all the way across.
type band struct {
	fragments []*fragment
	span              // down
	size      float64 // of its largest text
}

// bandsOf sorts fragments from the top, and groups them.
func bandsOf(fragments []*fragment) (bands []band) {
	sortBy(fragments, func(f *fragment) float64 { return f.Top })
	for len(fragments) > 0 {
		b, n := band{span: span{fragments[0].Top, fragments[0].Bottom}}, 0
		for ; n < len(fragments) && fragments[n].Top <= b.to; n++ {
			b.to, b.size = max(b.to, fragments[n].Bottom), max(b.size, fragments[n].size)
		}
		b.fragments, fragments = fragments[:n:n], fragments[n:]
		bands = append(bands, b)
	}
	return bands
}

func (b band) isRule() bool { return count(b.fragments, (*fragment).isRule) == len(b.fragments) }

// isHeads reports whether a band is several fragments in bold.
func (b band) isHeads() bool {
	return len(b.fragments) > 1 && !slices.ContainsFunc(b.fragments, func(f *fragment) bool { return f.words == nil || !f.words[0].bold })
}

func fragmentsIn(bands []band) (all []*fragment) {
	for _, b := range bands {
		all = append(all, b.fragments...)
	}
	return all
}

// strips returns the stretches across that fragments cover, along with those already known.
func strips(known []span, fragments []*fragment) []span {
	return stripsApart(cellGap, known, fragments)
}

// stripsApart is strips with another narrowest gap, in ems.
func stripsApart(gap float64, known []span, fragments []*fragment) []span {
	spans, size := slices.Clone(known), math.Inf(1)
	for _, f := range fragments {
		spans, size = append(spans, f.across()), min(size, f.size)
	}
	return merged(spans, gap*size)
}
