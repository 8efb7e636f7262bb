package layout

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// A Point is a place on a page.
type Point struct{ X, Y float64 }

// A Box is an upright rectangle.
type Box struct{ Left, Top, Right, Bottom float64 }

// Around returns the smallest box that holds the points, of which there must be one.
func Around(points ...Point) Box {
	b := Box{points[0].X, points[0].Y, points[0].X, points[0].Y}
	for _, p := range points[1:] {
		b = b.union(Box{p.X, p.Y, p.X, p.Y})
	}
	return b
}

// Width is the box's size across.
func (b Box) Width() float64 { return b.Right - b.Left }

// Height is the box's size down.
func (b Box) Height() float64 { return b.Bottom - b.Top }

func (b Box) middle() Point { return Point{(b.Left + b.Right) / 2, (b.Top + b.Bottom) / 2} }

func (b Box) holds(p Point) bool {
	return b.Left <= p.X && p.X <= b.Right && b.Top <= p.Y && p.Y <= b.Bottom
}

func (b Box) union(c Box) Box {
	return Box{min(b.Left, c.Left), min(b.Top, c.Top), max(b.Right, c.Right), max(b.Bottom, c.Bottom)}
}

// finite makes any number safe to sort by and to round.
func finite(v float64) float64 {
	const farthest = 1e7 // points; far off the largest page
	if math.Abs(v) <= farthest {
		return v
	}
	return 0
}

// A turn sets text of one angle upright.
type turn struct{ angle, sin, cos float64 }

func newTurn(angle float64) turn {
	sin, cos := math.Sincos(angle * math.Pi / 180)
	return turn{angle, sin, cos}
}

func (t turn) point(p Point) Point {
	return Point{finite(p.X*t.cos + p.Y*t.sin), finite(p.Y*t.cos - p.X*t.sin)}
}

func (t turn) box(b Box) Box {
	box := Around(t.point(Point{b.Left, b.Top}), t.point(Point{b.Right, b.Bottom}))
	if t.angle == 0 {
		return box
	}
	return box.union(Around(t.point(Point{b.Left, b.Bottom}), t.point(Point{b.Right, b.Top})))
}

func (t turn) boxes(boxes []Box) []Box {
	turned := make([]Box, len(boxes))
	for i, b := range boxes {
		turned[i] = t.box(b)
	}
	return turned
}

// A span is a stretch along one axis.
type span struct{ from, to float64 }

func (s span) length() float64 { return s.to - s.from }

func (s span) middle() float64 { return (s.from + s.to) / 2 }

func (s span) overlaps(t span) bool { return s.from <= t.to && t.from <= s.to }

// merged sorts spans in place, and joins those that are less than gap apart.
func merged(spans []span, gap float64) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	out := spans[:0]
	for _, s := range spans {
		if last := len(out) - 1; last >= 0 && s.from-out[last].to < gap {
			out[last].to = max(out[last].to, s.to)
		} else {
			out = append(out, s)
		}
	}
	return out
}

// reaching returns the first of the merged spans that reaches as far as v, or else the last.
func reaching(spans []span, v float64) int {
	return sort.Search(len(spans)-1, func(i int) bool { return spans[i].to >= v })
}

// within returns the items whose keys lie between from and to. They must be sorted by key.
func within[T any](sorted []T, key func(T) float64, from, to float64) []T {
	sorted = sorted[sort.Search(len(sorted), func(i int) bool { return key(sorted[i]) >= from }):]
	return sorted[:sort.Search(len(sorted), func(i int) bool { return key(sorted[i]) > to })]
}

func sortBy[T any](items []T, key func(T) float64) {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
}

func count[T any](items []T, test func(T) bool) (n int) {
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}
