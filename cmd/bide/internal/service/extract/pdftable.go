package extract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/layout"
)

// maxLookBack is how many pages before a run are searched for the heads of a table that goes on into it.
const maxLookBack = 200

func tableRows(t *layout.Table) []document.Block {
	heads := spellRow(t.Heads)
	heads = strings.ToValidUTF8(heads[:min(len(heads), maxColumnsBytes)], "")
	rows := make([]document.Block, len(t.Rows))
	for i, cells := range t.Rows {
		if rows[i] = (document.Block{Text: spellRow(cells), Row: true}); i >= t.Body {
			rows[i].Columns = heads
		}
	}
	return rows
}

func spellRow(cells []string) string {
	cells = slices.Clone(cells)
	for i, cell := range cells {
		if cell = spell(cell); strings.Contains(cell, "\n") {
			cell = vocabulary{}.mend(runOn(joinAtHyphens(strings.Split(cell, "\n"))))
		}
		if strings.HasSuffix(cell, "..") || strings.HasSuffix(cell, ". .") {
			cell = cmp.Or(strings.TrimRight(cell, ". "), cell) // dots that lead the eye to the next cell
		}
		cells[i] = oneLine(clean(cell))
	}
	return rowText(cells)
}

// runOn makes one line of several.
func runOn(lines []string) string {
	var b strings.Builder
	for i, line := range lines {
		if i > 0 && !joinsWithoutSpace(lines[i-1], line) {
			b.WriteByte(' ')
		}
		b.WriteString(line)
	}
	return b.String()
}

// continueTable gives the table at the top of a page the heads of the one that it goes on from.
func (r *pdfReader) continueTable(page []layout.Block) {
	first, last := edgeTables(page)
	if first != nil && first.MayContinue() {
		if r.page == r.FirstPage {
			r.lookBack(first)
		} else {
			first.Continue(r.lastTable)
		}
	}
	r.lastTable = last
}

// lookBack finds the heads in the pages before this run, so that where a run starts makes no difference.
func (r *pdfReader) lookBack(t *layout.Table) {
	for n := r.page - 1; n >= max(r.page-maxLookBack, 1); n-- {
		page, err := r.doc.Page(n)
		if err != nil {
			return // an earlier run has reported it
		}
		blocks, _ := layout.Read(page.Page)
		page.Close()
		first, last := edgeTables(blocks)
		if !t.Continue(last) || first != last || !last.MayContinue() {
			return
		}
	}
}

// edgeTables returns the tables that open and close a page, if no more than a running header or footer is
// beyond them.
func edgeTables(page []layout.Block) (first, last *layout.Table) {
	const marginLines = 4
	find := func(blocks func(func(int, layout.Block) bool)) *layout.Table {
		for _, b := range blocks {
			if b.Table != nil || len(b.Lines) > marginLines {
				return b.Table
			}
		}
		return nil
	}
	return find(slices.All(page)), find(slices.Backward(page))
}
