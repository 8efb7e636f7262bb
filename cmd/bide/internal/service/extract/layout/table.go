package layout

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Table is rows of cells. A cell that wraps keeps its line breaks.
type Table struct {
	Rows  [][]string
	Heads []string // nil if it has none
	Body  int      // the first row that stands under the heads

	columns []span
	headed  bool // its own heads are plain to see, and not just its first row
}

// MayContinue reports whether t could be the rest of a table on the page before.
func (t *Table) MayContinue() bool { return !t.headed }

// Continue gives t the heads of earlier, which may be nil, if it is the rest of that table.
func (t *Table) Continue(earlier *Table) bool {
	if earlier == nil || t.headed || !slices.EqualFunc(t.columns, earlier.columns, span.overlaps) {
		return false
	}
	if t.Heads, t.Body = earlier.Heads, 0; slices.Equal(t.Rows[0], t.Heads) {
		t.Body = 1
	}
	return true
}

// A row is a table's row, or one line of it.
type row struct {
	cells          []string
	bold           bool
	baseline, size float64 // of its last line
	room           float64 // in ems, after its first cell; 0 if not known
}

func rowOf(l line, columns int, columnOf func(*fragment) int) row {
	r := row{cells: make([]string, columns), bold: true, baseline: l.baseline, size: l.size}
	cells := make([]line, columns)
	for _, f := range l.fragments {
		cells[columnOf(f)].add(f)
		r.bold = r.bold && f.words[0].bold
	}
	for c, cell := range cells {
		if cell.fragments != nil {
			r.cells[c] = cell.text()
		}
	}
	return r
}

func (r row) filled() int { return count(r.cells, func(cell string) bool { return cell != "" }) }

// stacked makes one row of several.
func stacked(lines []row) row {
	r := lines[len(lines)-1]
	r.cells = make([]string, len(r.cells))
	for c := range r.cells {
		var texts []string
		for _, l := range lines {
			if r.bold = r.bold && l.bold; l.cells[c] != "" {
				texts = append(texts, l.cells[c])
			}
		}
		r.cells[c] = strings.Join(texts, "\n")
	}
	return r
}

// paddedRows is rowsOf for a table that may leave more room between its rows than between the lines of a cell.
// That tells the rows apart even where short cells are centred beside long ones.
func paddedRows(lines []row) (rows []row) {
	step := func(i int) float64 { return (lines[i].baseline - lines[i-1].baseline) / lines[i].size }
	leading := math.Inf(1)
	for i := 1; i < len(lines); i++ {
		leading = min(leading, max(step(i), 1.1))
	}
	var groups [][]row
	for from, to := 0, 1; to <= len(lines); to++ {
		if to == len(lines) || step(to) >= 1.25*leading {
			groups, from = append(groups, lines[from:to]), to
		}
	}
	for _, group := range groups {
		centred := count(group, func(l row) bool { return l.filled() > 1 }) == 1 && group[0].cells[0] == ""
		if len(groups) > 1 && centred || len(groups) > 2 && tapers(group) {
			rows = append(rows, stacked(group))
		} else {
			rows = append(rows, rowsOf(group)...)
		}
	}
	return rows
}

// tapers reports whether each later line has fewer cells than the first, and only words under other text.
func tapers(lines []row) bool {
	for i, l := range lines[1:] {
		for c, cell := range l.cells {
			if cell != "" && (lines[i].cells[c] == "" || isFigure(cell) || !strings.ContainsFunc(cell, unicode.IsLetter)) {
				return false
			}
		}
		if l.filled() >= lines[0].filled() {
			return false
		}
	}
	return true
}

// rowsOf joins each line that only holds the rest of some cells to the row above it.
func rowsOf(lines []row) (rows []row) {
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && wraps(lines[0], lines[n-1], lines[n]) {
			n++
		}
		rows, lines = append(rows, stacked(lines[:n])), lines[n:]
	}
	return rows
}

// wraps reports whether next goes on with a row whose lines so far run from first to last.
func wraps(first, last, next row) bool {
	const leading = 1.5 // ems
	step := (next.baseline - last.baseline) / next.size
	for c, cell := range next.cells {
		if isFigure(cell) && isFigure(first.cells[c]) {
			return false
		}
	}
	switch {
	case step < 0.9:
		return true // a short cell, centred beside one that wraps
	case step > leading:
		return false
	case next.filled() > 1 && next.cells[0] != "" && last.room > float64(len(next.cells[0])):
		return false // its first cell would have fitted on the line above
	}
	return next.cells[0] == "" && (next.filled() < first.filled()-1 || next.startsSmall() || next.filled() == 1) ||
		next.filled() < first.filled() && next.startsSmall()
}

// startsSmall reports whether the row's first text starts with a small letter.
func (r row) startsSmall() bool {
	i := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })
	return i >= 0 && unicode.IsLower(firstRune(r.cells[i]))
}

// rowsBetweenRules makes one row of the lines between two rules, unless the table rules only some of its rows.
func rowsBetweenRules(lines []row) []row {
	if len(lines) < 2 {
		return lines
	}
	whole := stacked(lines)
	isFull := func(l row) bool { return l.filled() > 1 && 4*l.filled() >= 3*whole.filled() && !l.startsSmall() }
	full, figures, resumes := 0, 0, false
	for i, l := range lines {
		if isFull(l) {
			if slices.ContainsFunc(l.cells, isFigure) {
				figures++
			}
			resumes = resumes || full > 0 && 2*lines[i-1].filled() <= l.filled() // cells that had ended start again
			full++
		}
	}
	const manyLines = 4
	if figures > 1 || whole.filled() > 2 && (resumes || full >= manyLines && 3*full > 2*len(lines)) {
		return rowsOf(lines)
	}
	return []row{whole}
}

// isDrawing reports whether rows are the labels of a diagram: they hold no word, and are not full of figures.
func isDrawing(rows []row) bool {
	cells, figures, words := 0, 0, 0
	for _, r := range rows {
		cells, figures = cells+len(r.cells), figures+count(r.cells, isFigure)
		if words += count(r.cells, wholeWord.MatchString); words > 1 {
			return false
		}
	}
	return 2*figures < cells
}

var wholeWord = regexp.MustCompile(`\pL{3}|\p{Lo}`)

// newTable finds the heads, which follow any title, and makes one row of them.
func newTable(rows []row, columns []span) *Table {
	const maxTitles, maxHeadRows = 3, 3
	t := &Table{columns: columns}
	first := 0
	for first < min(maxTitles, len(rows)-1) && rows[first].filled() == 1 {
		first++
	}
	body := rows[first+1:]
	kinds := kindsOf(body)
	plainBody := 2*count(body, func(r row) bool { return r.bold }) < len(body)
	heads, hasFigures := kinds.areHeadedBy(rows[first])
	// Two cells of which one is a bare number are a running header.
	header := rows[first].filled() == 2 && slices.ContainsFunc(rows[first].cells, pageNumber.MatchString)
	t.headed = !header && (heads || rows[first].bold && plainBody)
	if t.headed || len(columns) > 2 && len(body) > 0 && !hasFigures && count(rows[first].cells, isName) == len(columns) {
		end := first + 1
		for t.headed && end < min(first+maxHeadRows, len(rows)-1) {
			next, above := rows[end], rows[end-1]
			lower, _ := kinds.areHeadedBy(next)
			indented := next.cells[0] == ""
			isTier := lower && (indented || above.filled() < next.filled()) || next.bold && plainBody && indented
			if !isTier {
				break
			}
			end++
		}
		rows = slices.Replace(rows, first, end, stacked(rows[first:end]))
		t.Heads, t.Body = rows[first].cells, first+1
	}
	for _, r := range rows {
		t.Rows = append(t.Rows, r.cells)
	}
	return t
}

// A kind is what most of a column's cells are.
type kind int

const (
	ofWords kind = iota
	ofFigures
	ofYears
)

type kinds []kind

func kindsOf(body []row) (all kinds) {
	for c := 0; len(body) > 0 && c < len(body[0].cells); c++ {
		var cells []string
		for _, r := range body {
			if r.cells[c] != "" {
				cells = append(cells, r.cells[c])
			}
		}
		switch {
		case 2*count(cells, year.MatchString) > len(cells):
			all = append(all, ofYears)
		case 2*count(cells, isFigure) >= max(len(cells), 1):
			all = append(all, ofFigures)
		default:
			all = append(all, ofWords)
		}
	}
	return all
}

// areHeadedBy reports whether r names the columns of figures, and whether there are any.
func (all kinds) areHeadedBy(r row) (headed, hasFigures bool) {
	names, values := 0, 0
	for c, k := range all {
		cell := r.cells[c]
		switch hasFigures = hasFigures || k != ofWords; {
		case k == ofWords, !strings.ContainsFunc(cell, isAlphanumeric):
		case !isFigure(cell), k == ofFigures && year.MatchString(cell):
			names++
		default:
			values++
		}
	}
	return names > values, hasFigures
}

var (
	year       = regexp.MustCompile(`^(?:19|20)\d\d$`)
	pageNumber = regexp.MustCompile(`^\d{1,3}$`)
)

// isFigure reports whether a cell is a number, an amount or a date in digits.
func isFigure(cell string) bool {
	digits, letters := 0, 0
	for _, c := range cell {
		if unicode.IsDigit(c) {
			digits++
		} else if unicode.IsLetter(c) {
			if letters++; digits == 0 {
				return false
			}
		}
	}
	return digits > 0 && letters <= max(digits, 2)
}

func isName(cell string) bool { return cell != "" && !isFigure(cell) }

func mostlyFigures(cells []string) bool { return 2*count(cells, isFigure) > len(cells) }
