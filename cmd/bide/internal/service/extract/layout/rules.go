package layout

import (
	"math"
	"slices"
)

const (
	// ruleWidth is the thickest that a rule is, with the margin that PDFium adds to a stroke.
	ruleWidth = 3.5

	// slack is how far rules may miss each other and still meet.
	slack = 2

	// maxRules is the most that run either way, once those that touch are joined. A page with more is a
	// drawing. It bounds the search for crossings.
	maxRules = 2000
)

// IsThin reports whether something with these bounds is a rule.
func (b Box) IsThin() bool { return min(b.Width(), b.Height()) <= ruleWidth }

// A Shape is one unbroken outline.
type Shape struct {
	Points  []Point // with the control points of its curves
	Curved  bool
	Stroked bool // and not only filled
}

// Draw adds what matters in a shape: its rules, or that it may be a check box or a tick.
func (p *Page) Draw(s Shape) {
	if len(s.Points) < 2 {
		return
	}
	box := Around(s.Points...)
	if box.IsThin() {
		p.Rules = append(p.Rules, box)
		return
	}
	var sides []Box
	for i, to := range s.Points[1:] {
		if side := Around(s.Points[i], to); min(side.Width(), side.Height()) < 0.5 {
			sides = append(sides, side)
		}
	}
	switch {
	case box.isSmall() && isSquare(box, sides):
		if p.squares = append(p.squares, box); !s.Stroked {
			p.fills = append(p.fills, box)
		}
	case box.isSmall() && s.Curved && isCircle(box, s.Points):
		p.circles = append(p.circles, box)
	case box.isSmall() && len(sides) < len(s.Points)-1:
		p.ticks = append(p.ticks, box)
	case s.Stroked && !s.Curved:
		p.Rules = append(p.Rules, sides...)
	}
}

// A rule is a line that lies at one coordinate and spans the other.
type rule struct {
	at float64
	span
}

func ruleAt(r rule) float64 { return r.at }

// A ruling is a page's rules, sorted by where they lie.
type ruling struct{ across, down []rule }

func newRuling(boxes []Box) ruling {
	var r ruling
	for _, b := range boxes {
		switch {
		case !b.IsThin():
		case b.Width() >= b.Height():
			r.across = append(r.across, rule{b.middle().Y, span{b.Left, b.Right}})
		default:
			r.down = append(r.down, rule{b.middle().X, span{b.Top, b.Bottom}})
		}
	}
	if r.across, r.down = joined(r.across), joined(r.down); max(len(r.across), len(r.down)) > maxRules {
		return ruling{}
	}
	return r
}

// joined makes one rule of those that continue each other, as the borders of cells do.
func joined(rules []rule) (out []rule) {
	const inLine = 0.75 // points
	sortBy(rules, ruleAt)
	for len(rules) > 0 {
		same := within(rules, ruleAt, math.Inf(-1), rules[0].at+inLine)
		spans := make([]span, len(same))
		for i, r := range same {
			spans[i] = r.span
		}
		for _, s := range merged(spans, slack) {
			if s.length() > slack {
				out = append(out, rule{same[len(same)/2].at, s})
			}
		}
		rules = rules[len(same):]
	}
	return out
}

// anyRule reports whether one of the rules lies between from and to, and passes the point v along it.
func anyRule(rules []rule, from, to, v float64) bool {
	return slices.ContainsFunc(within(rules, ruleAt, from, to), func(r rule) bool { return r.from <= v && v <= r.to })
}

// parts reports whether a rule runs down between two places on a line.
func (r ruling) parts(a, b place) bool {
	const touch = 0.5 // points by which text may overlap its cell's border
	from, to := min(a.right, b.right), max(a.left, b.left)
	return to-from > touch && anyRule(r.down, from-touch, to+touch, b.middle().Y)
}
