package layout

import (
	"slices"
)

// withRuledTables puts a table in place of the fragments that each grid of rules holds, and adds the long
// rules that are in no table.
func withRuledTables(fragments []*fragment, rules ruling) []*fragment {
	const longRule = 100
	grids := gridsOf(rules)
	var tables []*fragment
	if len(grids) > 0 {
		sortBy(fragments, baselineOfFragment)
	}
	taken, used := map[*fragment]bool{}, map[rule]bool{}
	for _, g := range grids {
		var inside []*fragment
		for _, f := range within(fragments, baselineOfFragment, g.Top, g.Bottom+largestType*axis) {
			if g.holds(f.anchor()) && !taken[f] {
				inside = append(inside, f)
			}
		}
		if t := g.table(inside); t != nil {
			tables = append(tables, &fragment{Box: g.Box, size: inside[0].size, order: inside[0].order, table: t})
			for _, f := range inside {
				taken[f] = true
			}
			for _, r := range g.across {
				used[r] = true
			}
		}
	}
	fragments = append(slices.DeleteFunc(fragments, func(f *fragment) bool { return taken[f] }), tables...)
	for _, r := range rules.across {
		if r.length() > longRule && !used[r] {
			fragments = append(fragments, &fragment{Box: Box{r.from, r.at, r.to, r.at}, size: ruleSize})
		}
	}
	return fragments
}

// ruleSize is the type size that a rule counts as having, for the gaps around it.
const ruleSize = 10

func baselineOfFragment(f *fragment) float64 { return f.baseline }

// anchor is the point by which a fragment belongs to a cell. It is near its start, since text may run over.
func (f *fragment) anchor() Point {
	return Point{f.Left + min(f.Width(), f.size)/2, f.baseline - axis*f.size}
}

// A grid is rules that are connected by their crossings.
type grid struct {
	ruling
	Box
}

// gridsOf returns the grids, the smallest first, so that a table is found before the frame around it.
func gridsOf(rules ruling) (grids []*grid) {
	parent := make([]int, len(rules.across)+len(rules.down))
	for i := range parent {
		parent[i] = i
	}
	root := func(i int) int {
		for ; parent[i] != i; i = parent[i] {
			parent[i] = parent[parent[i]]
		}
		return i
	}
	for i, a := range rules.across {
		for j, d := range rules.down {
			if a.from-slack <= d.at && d.at <= a.to+slack && d.from-slack <= a.at && a.at <= d.to+slack {
				parent[root(len(rules.across)+j)] = root(i)
			}
		}
	}
	byRoot := map[int]*grid{}
	for i, a := range rules.across {
		box := Box{a.from, a.at, a.to, a.at}
		g := byRoot[root(i)]
		if g == nil {
			g = &grid{Box: box}
			byRoot[root(i)], grids = g, append(grids, g)
		}
		g.across, g.Box = append(g.across, a), g.union(box)
	}
	for j, d := range rules.down {
		if g := byRoot[root(len(rules.across)+j)]; g != nil {
			g.down, g.Box = append(g.down, d), g.union(Box{d.at, d.from, d.at, d.to})
		}
	}
	grids = slices.DeleteFunc(grids, func(g *grid) bool { return len(g.down) == 0 })
	sortBy(grids, func(g *grid) float64 { return g.Width() * g.Height() })
	return grids
}

// between returns the stretches that rules cut whole into. A double rule counts as one.
func between(rules []rule, whole span) (parts []span) {
	const narrowest = 4 // points
	from := whole.from
	for _, r := range append(slices.Clone(rules), rule{at: whole.to}) {
		if r.at-from >= narrowest {
			parts = append(parts, span{from, r.at})
		}
		from = r.at
	}
	return parts
}

// table returns nil if the grid is a frame or a page's layout, and no table.
func (g *grid) table(fragments []*fragment) *Table {
	const layoutCell = 1500 // bytes
	columns, bands := between(g.down, span{g.Left, g.Right}), between(g.across, span{g.Top, g.Bottom})
	if len(fragments) < 2 || len(columns) < 2 || len(columns) > maxColumns || len(bands) == 0 {
		return nil
	}
	// A merged cell's text goes in the first row and column that it covers.
	inBand := make([][]*fragment, len(bands))
	columnOf := make(map[*fragment]int, len(fragments))
	cellOf := func(f *fragment) (cell [2]int, fits bool) {
		c := reaching(columns, f.anchor().X)
		return [2]int{c, reaching(bands, f.anchor().Y)}, f.Right <= columns[c].to
	}
	occupied := map[[2]int]bool{}
	for _, f := range fragments {
		if cell, fits := cellOf(f); fits {
			occupied[cell] = true
		}
	}
	for _, f := range fragments {
		at := f.anchor()
		own, fits := cellOf(f)
		c, b := own[0], own[1]
		for c > 0 && !anyRule(g.down, columns[c-1].to, columns[c].from, at.Y) {
			c--
		}
		unruled := !anyRule(g.down, columns[0].to, columns[len(columns)-1].from, at.Y)
		if unruled && fits && occupied[[2]int{c, b}] { // not merged, but in a row that has no rules between its cells
			c = own[0]
		}
		closed := func(y float64) bool { return anyRule(g.down, columns[c].to, columns[c].to, y) }
		for b > 0 && !anyRule(g.across, bands[b-1].to, bands[b].from, at.X) && closed(bands[b-1].middle()) == closed(at.Y) {
			b--
		}
		inBand[b], columnOf[f] = append(inBand[b], f), c
	}
	if columns = subdivide(columns, fragments, columnOf); len(columns) > maxColumns {
		return nil
	}
	var rows []row
	for _, fragments := range inBand {
		var lines []row
		for _, l := range linesOf(fragments) {
			lines = append(lines, rowOf(l, len(columns), func(f *fragment) int { return columnOf[f] }))
		}
		rows = append(rows, rowsBetweenRules(lines)...)
	}
	full := 0
	for _, r := range rows {
		if slices.ContainsFunc(r.cells, func(cell string) bool { return len(cell) > layoutCell }) {
			return nil
		}
		full += max(r.filled()-1, 0)
	}
	if full < 2 || isDrawing(rows) {
		return nil
	}
	return newTable(rows, columns)
}

// subdivide parts each ruled column that holds several unruled ones, and numbers the fragments' columns anew.
func subdivide(columns []span, fragments []*fragment, columnOf map[*fragment]int) (parts []span) {
	inColumn := make([][]*fragment, len(columns))
	for _, f := range fragments {
		inColumn[columnOf[f]] = append(inColumn[columnOf[f]], f)
	}
	for c, column := range columns {
		lines := linesOf(slices.DeleteFunc(slices.Clone(inColumn[c]), func(f *fragment) bool { return f.Right > column.to+slack }))
		inner := []span{column}
		split := count(lines, func(l line) bool {
			return count(l.fragments, func(f *fragment) bool { return isFigure(join(f.words)) }) > 1
		})
		if split > 2 && 2*split > len(lines) {
			inner = columnsUnder(lines)
		}
		for _, f := range inColumn[c] {
			columnOf[f] = len(parts) + reaching(inner, f.Left)
		}
		parts = append(parts, inner...)
	}
	return parts
}
