package extract

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

const (
	// headSearch is how many rows are looked at to tell column heads from titles above them.
	headSearch = 20

	// maxColumnsBytes is more of a table's heads than a chunk would repeat.
	maxColumnsBytes = 1024

	// layoutBytes is the size past which a row with headings or tables in it is a page's layout.
	layoutBytes = 1000

	// maxSpan is the most columns that one cell is taken to cover.
	maxSpan = 64
)

// A table adds rows to a reader as blocks, with tabs between cells. Call end after the last row.
type table struct {
	r       *reader
	first   [][]string // rows held back until the heads are chosen
	started bool
	columns string

	last   []string // the last row of several cells
	parted bool     // an empty row has come since then
	tight  bool     // some rows have none between them, so an empty row means something
}

// addRow adds a row of plain cells.
func (t *table) addRow(cells []string) {
	for i, cell := range cells {
		cells[i] = oneLine(clean(cell))
	}
	switch filled(cells) {
	case 0:
		t.parted = true
		return
	case 1:
	default:
		if t.parted && t.tight && namesFigures(cells, t.last) { // another table on the same sheet
			t.end()
			t.started, t.columns = false, ""
		}
		t.last, t.tight, t.parted = cells, t.tight || t.last != nil && !t.parted, false
	}
	if t.started {
		t.emit(cells)
	} else if t.first = append(t.first, cells); len(t.first) == headSearch {
		t.end()
	}
}

// headText matches what may be a column's head: a word, a unit or a year.
var headText = regexp.MustCompile(`^\D*\pL|^\D+$|^(?:19|20)\d\d$`)

// namesFigures reports whether a row has a different word in each column where the row above has a figure.
func namesFigures(cells, above []string) bool {
	var names []string
	for c, cell := range above {
		name := at(cells, c)
		if name == "" || headText.MatchString(cell) || !strings.ContainsFunc(cell, unicode.IsDigit) {
			continue
		}
		if !unicode.IsLetter(firstRune(name)) || slices.Contains(names, name) {
			return false
		}
		names = append(names, name)
	}
	return names != nil
}

// addRichRow adds a row whose cells hold blocks of their own.
func (t *table) addRichRow(cells [][]document.Block) {
	texts, length, structured := make([]string, len(cells)), 0, false
	for i, blocks := range cells {
		var text strings.Builder
		for _, b := range blocks {
			text.WriteString(b.Text + " ")
			structured = structured || b.Heading > 0 || b.Row
		}
		texts[i], length = text.String(), length+text.Len()
	}
	if structured && (length > layoutBytes || filled(texts) == 1) {
		t.end()
		t.r.addAll(slices.Concat(cells...))
		return
	}
	t.addRow(texts)
}

// end adds the rows held back, and chooses the heads among them.
func (t *table) end() {
	var fullest []string
	for _, cells := range t.first {
		if filled(cells) > filled(fullest) {
			fullest = cells
		}
	}
	for i := 0; i < len(t.first); i++ {
		cells := t.first[i]
		if t.columns == "" && groupsHeads(cells, at(t.first, i+1)) {
			i++
			cells = groupedHeads(cells, t.first[i])
		}
		if t.emit(cells); t.columns == "" && canHead(cells, fullest) {
			heads := rowText(cells)
			t.columns = strings.ToValidUTF8(heads[:min(len(heads), maxColumnsBytes)], "")
		}
		t.started = true
	}
	t.first = nil
}

// canHead tells column heads, which may have gaps but span the table, from a title or a note such
// as "Exported:, today", which keeps to the left.
func canHead(cells, fullest []string) bool {
	n, most := filled(cells), filled(fullest)
	return most > 1 && 2*n > most && (4*n >= 3*most || reach(cells) >= reach(fullest))
}

// groupsHeads reports whether two rows are heads in two tiers: a cell of the upper spans several of the lower,
// and the first column has one head for both.
func groupsHeads(upper, lower []string) bool {
	for c := 1; c+1 < len(lower); c++ {
		if at(upper, c) != "" && at(upper, c+1) == "" && headText.MatchString(lower[c]) && headText.MatchString(lower[c+1]) {
			return (upper[0] == "") != (lower[0] == "") && filled(upper) > 1 && !strings.HasSuffix(upper[0], ":")
		}
	}
	return false
}

// groupedHeads makes one row of them, such as "Catch 2023" and "Catch 2024".
func groupedHeads(upper, lower []string) []string {
	heads, group := make([]string, max(len(upper), len(lower))), ""
	for c := range heads {
		if at(upper, c) != "" || at(lower, c) == "" || at(lower, c-1) == "" {
			group = at(upper, c)
		}
		heads[c] = strings.TrimSpace(group + " " + at(lower, c))
	}
	return heads
}

// reach is the number of cells up to the last that is filled.
func reach(cells []string) int {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return len(cells)
}

func (t *table) emit(cells []string) {
	t.r.add(document.Block{Text: rowText(cells), Row: true, Columns: t.columns})
}

func rowText(cells []string) string { return strings.Join(cells[:reach(cells)], "\t") }

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// spanned appends a cell that covers span columns, so that later cells stay under their heads.
func spanned(cells [][]document.Block, cell []document.Block, span int) [][]document.Block {
	return append(append(cells, cell), make([][]document.Block, min(max(span, 1), maxSpan)-1)...)
}
