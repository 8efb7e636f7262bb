package layout

import (
	"math"
	"slices"
	"strings"
)

// maxMarks is the most check boxes, or ticks, that a page is taken to have. More are the points of a chart.
const maxMarks = 1000

// An index finds things on a page by their baselines.
type index []*place

func baselineOf(p *place) float64 { return p.baseline }

func newIndex[T any](items []T, placeOf func(*T) *place) index {
	x := make(index, len(items))
	for i := range items {
		x[i] = placeOf(&items[i])
	}
	sortBy(x, baselineOf)
	return x
}

// find returns what has its baseline between top and bottom, and overlaps the span across.
func (x index) find(top, bottom float64, across span) (found []*place) {
	for _, p := range within(x, baselineOf, top, bottom) {
		if across.overlaps(span{p.left, p.right}) {
			found = append(found, p)
		}
	}
	return found
}

func placeOfGlyph(g *glyph) *place { return &g.place }

// largestType bounds, in points, the search for text near a mark.
const largestType = 40

// withoutStruck drops the glyphs that lie in the struck areas or that a rule runs through, and those rules.
func withoutStruck(glyphs []glyph, across []rule, areas []Box) ([]glyph, []rule) {
	// Most rules run through no text, which is quicker to see than the index is to build.
	crossed := map[rule]bool{}
	for i, g := range glyphs {
		if i == 0 || g.baseline != glyphs[i-1].baseline || g.size != glyphs[i-1].size {
			for _, r := range within(across, ruleAt, g.baseline-strikeTop*g.size, g.baseline-strikeBottom*g.size) {
				crossed[r] = true
			}
		}
	}
	if len(crossed)+len(areas) == 0 {
		return glyphs, across
	}
	x, struck := newIndex(glyphs, placeOfGlyph), map[*place]bool{}
	across = slices.DeleteFunc(across, func(r rule) bool {
		if !crossed[r] {
			return false
		}
		places := x.struckBy(r)
		for _, p := range places {
			struck[p] = true
		}
		return len(places) > 0
	})
	for _, area := range areas[:min(len(areas), maxMarks)] {
		for _, p := range x.find(area.Top, area.Bottom+largestType*axis, span{area.Left, area.Right}) {
			struck[p] = struck[p] || area.holds(p.middle())
		}
	}
	return without(glyphs, struck), across
}

// without drops glyphs, but not the spaces before them.
func without(glyphs []glyph, dropped map[*place]bool) []glyph {
	kept, spaced := make([]glyph, 0, len(glyphs)), false
	for i, g := range glyphs {
		if g.spaced = g.spaced || spaced; !dropped[&glyphs[i].place] {
			kept = append(kept, g)
		}
		spaced = g.spaced && dropped[&glyphs[i].place]
	}
	return kept
}

// A line that strikes text out lies between these heights above the baseline, in ems.
const strikeBottom, strikeTop = 0.15, 0.48

// struckBy returns nothing for a rule that goes on past the text, as a border or a chart's line does.
func (x index) struckBy(r rule) (struck []*place) {
	covered, reach, size := 0.0, span{r.to, r.from}, 0.0
	for _, p := range x.find(r.at, r.at+largestType*strikeTop, r.span) {
		height, middle := (p.baseline-r.at)/p.size, p.middle().X
		if strikeBottom <= height && height <= strikeTop && r.from < middle && middle < r.to {
			struck, covered, size = append(struck, p), covered+p.right-p.left, max(size, p.size)
			reach = span{min(reach.from, p.left), max(reach.to, p.right)}
		}
	}
	if overhang := max(reach.from-r.from, r.to-reach.to); overhang > 3*size || covered < 0.4*r.length() {
		return nil
	}
	return struck
}

// A CheckBox is a box or a button that can be ticked.
type CheckBox struct {
	Box
	Ticked bool
}

// isSmall reports whether b is no larger than a check box.
func (b Box) isSmall() bool { return max(b.Width(), b.Height()) <= 20 }

// isSquare allows for rounded corners.
func isSquare(b Box, sides []Box) bool {
	long := count(sides, func(side Box) bool { return side.Width()+side.Height() > b.Width()/2 })
	return long >= 3 && b.Width() >= 5 && math.Abs(b.Width()-b.Height()) < b.Width()/6
}

func isCircle(b Box, points []Point) bool {
	const fourCurves = 13 // points
	return len(points) >= fourCurves && math.Abs(b.Width()-b.Height()) < b.Width()/20
}

// withCheckBoxes puts ☒ or ☐ in place of each check box, and of the cross that may be typed in it.
func withCheckBoxes(glyphs []glyph, page Page, t turn) []glyph {
	if n := len(page.Boxes) + len(page.squares) + len(page.circles); n == 0 || max(n, len(page.ticks)) > maxMarks {
		return glyphs
	}
	x, crosses, dropped := newIndex(glyphs, placeOfGlyph), map[*place]bool{}, map[*place]bool{}
	for i, g := range glyphs {
		if strings.ContainsRune("xX×✓✔✕✖✗✘☐□❏❑○◯", g.char) {
			crosses[&glyphs[i].place] = !strings.ContainsRune("☐□❏❑○◯", g.char)
		}
	}
	beside := map[*place][]glyph{}
	for i, c := range page.checkBoxes() {
		box, isField := t.box(c.Box), i < len(page.Boxes)
		var label *place
		var inside []*place
		at := place{left: box.Left, right: box.Right}
		holdsText, side := false, box.Height()
		for _, p := range x.find(box.middle().Y, box.Bottom+side/2, span{box.Left - 2*side, box.Right + 2*side}) {
			if cross, isMark := crosses[p]; box.holds(p.middle()) && isMark {
				c.Ticked, inside = c.Ticked || cross, append(inside, p)
			} else if box.holds(p.middle()) {
				holdsText = true // it is a table's cell, or a box for one letter
			} else if label == nil || at.gap(*p) < at.gap(*label) {
				label = p
			}
		}
		if label == nil || holdsText && !isField {
			continue
		}
		for _, p := range inside {
			dropped[p] = true
		}
		mark := glyph{'☐', place{box.Left, box.Right, label.baseline, label.size, false, true}}
		if c.Ticked {
			mark.char = '☒'
		}
		beside[label] = append(beside[label], mark)
	}
	var all []glyph
	for i, g := range glyphs {
		marks := beside[&glyphs[i].place]
		for _, m := range marks {
			if m.left < g.left {
				all, g.spaced = append(all, m), true
			}
		}
		if !dropped[&glyphs[i].place] {
			all = append(all, g)
		}
		for _, m := range marks {
			if m.left >= g.left {
				all = append(all, m)
			}
		}
	}
	return all
}

// checkBoxes returns the form's boxes, and then those that are drawn where it has none.
func (p Page) checkBoxes() []CheckBox {
	boxes := slices.Clone(p.Boxes)
	add := func(b Box, ticked bool) {
		if !slices.ContainsFunc(boxes, func(c CheckBox) bool { return b.holds(c.middle()) }) {
			boxes = append(boxes, CheckBox{b, ticked})
		}
	}
	for _, square := range p.squares {
		inside := func(b Box) bool { return square.holds(b.middle()) }
		ticked := slices.ContainsFunc(p.ticks, inside)
		// A filled square is a bullet or a chart's key, unless it is the inside of another.
		solid := count(p.squares, inside) == 1 && slices.Contains(p.fills, square)
		if ticked || !solid {
			add(square, ticked)
		}
	}
	// A ring is a button if it has a dot in it, or is the size of one that has.
	var chosen []Box
	for _, ring := range p.circles {
		if slices.ContainsFunc(p.circles, func(dot Box) bool { return dot.Width() < 0.8*ring.Width() && ring.holds(dot.middle()) }) {
			chosen = append(chosen, ring)
			add(ring, true)
		}
	}
	for _, ring := range p.circles {
		if slices.ContainsFunc(chosen, func(c Box) bool { return math.Abs(c.Width()-ring.Width()) < 1 }) {
			add(ring, false)
		}
	}
	return boxes
}
