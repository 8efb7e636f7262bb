package layout

import (
	"slices"
	"strings"
	"unicode"
)

// readColumn reads bands from the top, as tables where their gaps line up and else as lines.
func (r *reader) readColumn(bands []band) {
	for len(bands) > 0 {
		n := nextRun(bands)
		t := unruledTable(fragmentsIn(bands[:n]))
		// Short lines above a table may share its gaps.
		if heads := slices.IndexFunc(bands[:n], band.isHeads); t == nil && heads > 0 {
			if t = unruledTable(fragmentsIn(bands[heads:n])); t != nil {
				r.readAsStored(fragmentsIn(bands[:heads]))
			}
		}
		if t != nil {
			r.blocks = append(r.blocks, Block{Table: t})
		} else {
			r.readAsStored(fragmentsIn(bands[:n]))
		}
		bands = bands[n:]
	}
}

// readAsStored keeps the stored order of fragments that are not simply one line.
func (r *reader) readAsStored(fragments []*fragment) {
	fragments = slices.DeleteFunc(fragments, (*fragment).isRule)
	sortBy(fragments, orderOf)
	for len(fragments) > 0 {
		if t := fragments[0].table; t != nil {
			r.blocks, fragments = append(r.blocks, Block{Table: t}), fragments[1:]
			continue
		}
		n := 1
		for n < len(fragments) && fragments[n].table == nil {
			n++
		}
		for _, l := range linesInOrder(fragments[:n]) {
			r.addLine(l)
		}
		fragments = fragments[n:]
	}
}

// nextRun is alignedRun, except that it keeps a running header or a title out of the table just below, with
// which it may happen to line up.
func nextRun(bands []band) int {
	const leadIn = 6 // bands
	n := alignedRun(bands)
	for i := min(n-2, leadIn); i > 0; i-- {
		if title := bands[i].fragments; len(title) == 1 && title[0].words != nil && isForeign(bands[:i], bands[i+1:min(n, 3*leadIn)]) {
			return i
		}
	}
	for i := 1; i < n && n <= leadIn; i++ {
		if i+alignedRun(bands[i:min(len(bands), 3*leadIn)]) > n+1 {
			return i
		}
	}
	return n
}

// isForeign reports whether what is above rows is no part of their table: each of its lines is in other
// type, or has fewer cells although it starts in the first column.
func isForeign(above, rows []band) bool {
	lines := linesOf(fragmentsIn(rows))
	columns := columnsUnder(lines)
	if len(columns) < 2 {
		return false
	}
	size := lines[len(lines)/2].size
	return !slices.ContainsFunc(linesOf(fragmentsIn(above)), func(l line) bool {
		return l.size < 1.15*size && (len(l.fragments) >= len(columns) || l.fragments[0].Left > columns[0].to)
	})
}

// alignedRun returns how many bands, from the first, have a gap that runs down through them all. It is at
// least 1.
func alignedRun(bands []band) int {
	const (
		rowGap    = 4    // ems of clear space that end a table
		otherType = 1.35 // and so does type this many times larger or smaller
	)
	var cover []span
	n, last, lastSize, lastGap := 1, 0, 0.0, 0.0
	for i, b := range bands {
		text := slices.DeleteFunc(slices.Clone(b.fragments), (*fragment).isRule)
		if len(text) == 0 && i > 0 {
			continue
		}
		own, wider := strips(nil, text), stripsApart(cellGap/2, cover, text) // a long cell may come close to the next
		if i == 0 && len(own) < 2 || len(wider) < 2 || len(wider) > maxColumns || slices.ContainsFunc(text, (*fragment).isTable) {
			break
		}
		size, gap := text[0].size, b.from-bands[last].to
		if i > 0 && (gap > rowGap*min(size, lastSize) || max(size, lastSize) > otherType*min(size, lastSize)) {
			break
		}
		if len(wider) < len(cover) && (len(own) == 1 || n > 2 && gap > lastGap+size/2) ||
			n > 2 && gap > size && min(lastSize, bands[0].size) > smallPrint*size {
			break // a line across the columns, or a running footer
		}
		// A lone fragment may end the run only if it is the rest of a cell, and not the next heading.
		if len(own) > 1 || n == last+1 && gap < size && (own[0].from > cover[0].to || n > 2 && gap < lastGap-size/4 ||
			goesOn("", text[0].words[0].text)) {
			n = i + 1
		}
		cover, last, lastSize, lastGap = wider, i, size, gap
	}
	return n
}

// unruledTable returns nil unless fragments are clearly a table.
func unruledTable(fragments []*fragment) *Table {
	if len(fragments) < 4 || slices.ContainsFunc(fragments, (*fragment).isTable) {
		return nil
	}
	lines := linesOf(fragments)
	columns := columnsUnder(lines)
	if len(columns) < 2 || len(columns) > maxColumns {
		return nil
	}
	var rules []float64
	for _, f := range fragments {
		if f.isRule() && f.Left < columns[0].to && f.Right > columns[len(columns)-1].from {
			rules = append(rules, f.Top)
		}
	}
	slices.Sort(rules)
	bands := make([][]row, len(rules)+1)
	for _, l := range lines {
		i, _ := slices.BinarySearch(rules, l.baseline)
		r := rowOf(l, len(columns), func(f *fragment) int { return reaching(columns, f.Left) })
		r.room = (columns[1].from - l.fragments[0].Right) / l.size
		bands[i] = append(bands[i], r)
	}
	var rows []row
	for _, lines := range bands {
		const ruledRows = 3 // fewer rules only set off the heads and the total
		if len(rules) >= ruledRows {
			rows = append(rows, rowsBetweenRules(lines)...)
		} else {
			rows = append(rows, paddedRows(lines)...)
		}
	}
	if !isTable(rows, columns, lines[0].size) {
		return nil
	}
	return newTable(rows, columns)
}

// columnsUnder finds columns from the fuller lines, since a head or a note may span several. What lies
// outside them all makes columns of its own.
func columnsUnder(lines []line) []span {
	var counts []int
	for _, l := range lines {
		if len(l.fragments) > 1 {
			counts = append(counts, len(l.fragments))
		}
	}
	if len(counts) < 2 {
		return nil
	}
	slices.Sort(counts)
	var full, rest []*fragment
	for _, l := range lines {
		if len(l.fragments) >= counts[len(counts)/2] {
			full = append(full, l.fragments...)
		} else {
			rest = append(rest, l.fragments...)
		}
	}
	const fewLines = 12 // of so many, one may cross a gap
	partedBy := func(gap float64) []span {
		columns := merged(crowded(full, len(counts)/fewLines), gap*full[0].size)
		if len(columns) == 0 {
			return nil
		}
		outside := slices.DeleteFunc(slices.Concat(rest, full), func(f *fragment) bool {
			return columns[reaching(columns, f.Left)].overlaps(f.across())
		})
		return withHeadsInLine(merged(append(columns, stripsApart(gap, nil, outside)...), gap*full[0].size), lines)
	}
	// In a spreadsheet, figures at the right of one column all but touch the head at the left of the next.
	if tight := partedBy(0); len(tight) == len(lines[0].fragments) && len(tight) == counts[len(counts)/2] {
		return tight
	}
	return partedBy(cellGap)
}

// crowded returns the stretches across that more than few fragments cover.
func crowded(fragments []*fragment, few int) (spans []span) {
	lefts, rights := make([]float64, len(fragments)), make([]float64, len(fragments))
	for i, f := range fragments {
		lefts[i], rights[i] = f.Left, f.Right
	}
	slices.Sort(lefts)
	slices.Sort(rights)
	for i := few; i < len(lefts); i++ {
		if lefts[i] <= rights[i-few] {
			spans = append(spans, span{lefts[i], rights[i-few]})
		}
	}
	return spans
}

// withHeadsInLine joins two columns if one has only a head, and the other all but a head.
func withHeadsInLine(columns []span, lines []line) (joined []span) {
	if len(columns) > maxColumns {
		return columns
	}
	inHead, below := make([]bool, len(columns)), make([]bool, len(columns))
	hasFigure := func(l line) bool {
		return slices.ContainsFunc(l.fragments, func(f *fragment) bool { return isFigure(f.words[0].text) })
	}
	ofFigures := 2*count(lines, hasFigure) >= len(lines)
	for i, l := range lines {
		heads := i == 0 || ofFigures && len(l.fragments) == len(lines[0].fragments) && !hasFigure(l)
		for _, f := range l.fragments {
			first := reaching(columns, f.Left)
			for c := first; c < len(columns) && columns[c].overlaps(f.across()); c++ {
				inHead[c], below[c] = inHead[c] || heads, below[c] || !heads && c == first
			}
		}
	}
	for c := 0; c < len(columns); c++ {
		column := columns[c]
		if next := c + 1; next < len(columns) && inHead[c] != inHead[next] && below[c] != below[next] {
			column.to, c = columns[next].to, next
		}
		joined = append(joined, column)
	}
	return joined
}

// A census counts what the cells of a would-be table hold.
type census struct {
	cells, figures, formulas, capitals int
	long, items, torn                  int // a torn cell goes on with the sentence above it
	fullRows, markers                  int // rows with several cells, and rows that start with a list's marker
}

func censusOf(rows []row) (n census) {
	const (
		longCell    = 200 // bytes: a paragraph
		wrappedLine = 30  // bytes: the least that a line of prose holds
	)
	tally := func(counter *int, holds bool) {
		if holds {
			*counter++
		}
	}
	for i, r := range rows {
		tally(&n.fullRows, r.filled() > 1)
		tally(&n.markers, listMarker.MatchString(r.cells[0]))
		for c, cell := range r.cells {
			first, _, several := strings.Cut(cell, " ")
			tally(&n.cells, cell != "")
			tally(&n.figures, isFigure(cell))
			tally(&n.formulas, strings.ContainsAny(cell, "=∈→↦⇒⇔∀∃∑∫⊆⊂∩∪") && !isWordy(cell))
			tally(&n.capitals, unicode.IsUpper(firstRune(cell)))
			tally(&n.long, len(cell) > longCell)
			tally(&n.items, several && listMarker.MatchString(first))
			if i > 0 && count(r.cells, isTerse) < 2 {
				above := rows[i-1].cells[c]
				tally(&n.torn, len(above) > wrappedLine && goesOn(above, cell) && isWordy(above))
			}
		}
	}
	return n
}

func isTerse(cell string) bool { return cell != "" && !isWordy(cell) }

// isTable turns down what only happens to line up.
func isTable(rows []row, columns []span, size float64) bool {
	const clearGap = 1.5 // ems; a justified line's spaces are narrower
	n, widest := censusOf(rows), 0.0
	for i, c := range columns[1:] {
		widest = max(widest, (c.from-columns[i].to)/size)
	}
	sparse := n.fullRows < 2 || 2*n.fullRows < len(rows) || 3*n.cells < len(rows)*len(columns)
	prose := 4*n.torn >= len(rows) || len(columns) == 2 && n.long > 0 // beside line numbers or side headings
	headed := rows[0].bold && rows[0].filled() == len(columns) && !rows[len(rows)-1].bold
	lists := 3*n.items > 2*n.cells || len(columns) == 2 && 2*n.markers > len(rows)
	switch {
	case sparse, prose && !headed, lists, 4*n.formulas > n.cells, isDrawing(rows):
		return false
	case widest < clearGap && !headed:
		return n.fullRows > 2 && (3*n.figures >= n.cells || 4*(n.figures+n.capitals) >= 3*n.cells)
	}
	return n.fullRows > 2 || 4*n.figures >= n.cells
}
