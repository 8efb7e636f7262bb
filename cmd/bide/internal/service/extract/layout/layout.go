// Package layout finds the reading order and the tables of a page, from where its glyphs and rules are.
//
// Glyphs are joined into words, and words into fragments, which end at a wide gap. Rules that cross make
// ruled tables. What is left is cut into columns, and each column into unruled tables and plain lines.
// Where positions leave the order in doubt, it is the order in which the page stores its text.
//
// Lengths are in points, and y grows down the page. Those said to be in ems are multiples of the type size.
package layout

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A Page is what is drawn on one.
type Page struct {
	Glyphs []Glyph    // in stored order
	Rules  []Box      // straight lines, across or down
	Boxes  []CheckBox // a form's own, since those that are only drawn are found by [Page.Draw]
	Struck []Box      // areas whose text a reviewer has struck out

	// Small shapes. Fills are the squares that have no outline.
	squares, fills, circles, ticks []Box
}

// A Glyph is a character where it is drawn. A space needs nothing but Char.
type Glyph struct {
	Char   rune
	Bold   bool
	Box    Box
	Origin Point // any point on its baseline
	Size   float64
	Angle  float64 // of the baseline, clockwise in degrees
}

// A Block is a run of lines or a table.
type Block struct {
	Lines []Line
	Table *Table
}

// A Line is a line of text within one column.
type Line struct {
	Text           string
	Size, Baseline float64
}

// Read returns a page's text in reading order. Text that runs in another direction than most of the page
// comes last. Text that is struck out is left out, and struck reports whether there was any.
func Read(page Page) (blocks []Block, struck bool) {
	var r reader
	for i, d := range byDirection(page.Glyphs) {
		rules := newRuling(d.turn.boxes(page.Rules))
		var glyphs []glyph
		glyphs, rules.across = withoutStruck(d.glyphs, rules.across, d.turn.boxes(page.Struck))
		struck = struck || len(glyphs) < len(d.glyphs)
		if i == 0 {
			glyphs = withCheckBoxes(glyphs, page, d.turn)
		}
		words := withFractions(wordsOf(glyphs, rules), rules.across)
		r.readColumns(withRuledTables(fragmentsOf(words, rules), rules), 0)
	}
	return r.blocks, struck
}

// A reader collects blocks.
type reader struct{ blocks []Block }

func (r *reader) addLine(l line) {
	if len(r.blocks) == 0 || r.blocks[len(r.blocks)-1].Table != nil {
		r.blocks = append(r.blocks, Block{})
	}
	last := &r.blocks[len(r.blocks)-1]
	last.Lines = append(last.Lines, Line{Text: l.text(), Size: l.typeSize(), Baseline: l.baseline})
}

// A direction is the glyphs that run one way, turned upright.
type direction struct {
	turn   turn
	glyphs []glyph
}

// A glyph is a Glyph that has been turned upright.
type glyph struct {
	char rune
	place
}

// A place is where text stands, and how it is set.
type place struct {
	left, right, baseline, size float64
	bold                        bool
	spaced                      bool // the page stores a space before it
}

func (p place) middle() Point { return Point{(p.left + p.right) / 2, p.baseline - p.size*axis} }

// axis is how far above the baseline, in ems, the middle of small letters is.
const axis = 0.3

// gap is the room between two places side by side, and is negative if they overlap.
func (p place) gap(q place) float64 { return max(q.left-p.right, p.left-q.right) }

// byDirection groups glyphs, the largest group first.
func byDirection(glyphs []Glyph) []*direction {
	directions := map[float64]*direction{}
	vertical, spaced := isVertical(glyphs), false
	var d *direction
	for i, g := range glyphs {
		if g.Char == ' ' || g.Char == '\t' || g.Char == '\u00a0' {
			spaced = true
			continue
		}
		if vertical && snap(g.Angle) == 0 {
			g.Angle, g.Origin = 90, g.Box.middle()
		}
		if angle := snap(g.Angle); d == nil || d.turn.angle != angle {
			if d = directions[angle]; d == nil {
				d = &direction{turn: newTurn(angle)}
				if directions[angle] = d; len(directions) == 1 {
					d.glyphs = make([]glyph, 0, len(glyphs)-i)
				}
			}
		}
		box := d.turn.box(g.Box)
		at := place{box.Left, box.Right, d.turn.point(g.Origin).Y, finite(g.Size), g.Bold, spaced}
		if at.size < box.Height()/4 { // a bitmap font may state any size
			at.size = box.Height()
		}
		at.size = max(at.size, 0.1)
		d.glyphs, spaced = append(d.glyphs, glyph{g.Char, at}), false
	}
	return slices.SortedFunc(maps.Values(directions), func(a, b *direction) int {
		return cmp.Or(len(b.glyphs)-len(a.glyphs), cmp.Compare(a.turn.angle, b.turn.angle))
	})
}

// snap rounds an angle, so that the lines of a crooked scan count as straight.
func snap(angle float64) float64 {
	const step = 15 // degrees
	if angle == 0 {
		return 0
	}
	return math.Mod(math.Mod(math.Round(finite(angle)/step)*step, 360)+360, 360)
}

// isVertical reports whether a page is written downward in upright characters, as Japanese often is.
func isVertical(glyphs []Glyph) bool {
	down, across := 0, 0
	var last *Glyph
	for i := range glyphs {
		g := &glyphs[i]
		if !isWide(g.Char) || snap(g.Angle) != 0 {
			continue
		}
		if last != nil {
			from, to := last.Box.middle(), g.Box.middle()
			if math.Abs(to.X-from.X) < g.Size/2 && to.Y > from.Y && to.Y-from.Y < 1.5*g.Size {
				down++
			} else {
				across++
			}
		}
		last = g
	}
	return down > 2*across+2
}
