package pdfium

import (
	"math"

	"github.com/bide/bide/cmd/bide/internal/service/extract/layout"
)

// A matrix is a transformation, in PDF's notation.
type matrix struct{ a, b, c, d, e, f float64 }

// flipped leads from PDF's coordinates, in which y grows upward, to layout's.
var flipped = matrix{a: 1, d: -1}

func (m matrix) apply(x, y float64) layout.Point {
	return layout.Point{X: m.a*x + m.c*y + m.e, Y: m.b*x + m.d*y + m.f}
}

func (m matrix) box(x1, y1, x2, y2 float64) layout.Box {
	return layout.Around(m.apply(x1, y1), m.apply(x2, y2))
}

func (m matrix) then(n matrix) matrix {
	origin := n.apply(m.e, m.f)
	return matrix{m.a*n.a + m.b*n.c, m.a*n.b + m.b*n.d, m.c*n.a + m.d*n.c, m.c*n.b + m.d*n.d, origin.X, origin.Y}
}

func (in *instance) outMatrix() matrix {
	return matrix{in.outFloat(0), in.outFloat(1), in.outFloat(2), in.outFloat(3), in.outFloat(4), in.outFloat(5)}
}

func (in *instance) outBox(toPage matrix) layout.Box {
	return toPage.box(in.outFloat(0), in.outFloat(1), in.outFloat(2), in.outFloat(3))
}

func (in *instance) bounds(object word, toPage matrix) layout.Box {
	if !in.is("FPDFPageObj_GetBounds", object, in.out, in.out+4, in.out+8, in.out+12) {
		return layout.Box{}
	}
	return in.outBox(toPage)
}

func (in *instance) matrixOf(object word) matrix {
	in.call("FPDFPageObj_GetMatrix", object, in.out)
	return in.outMatrix()
}

// readObject notes something that is drawn. PDFium bounds how deeply groups nest.
func (p *Page) readObject(object word, toPage matrix) {
	const text, path, picture, group = 1, 2, 3, 5
	d := p.doc
	switch d.call("FPDFPageObj_GetType", object) {
	case text:
		p.texts = append(p.texts, object)
		if d.bounds(object, flipped).Width() == 0 {
			d.widen(object)
		}
	case path:
		p.Shapes++
		p.readPath(object, toPage)
	case picture:
		if box := d.bounds(object, toPage); box.IsThin() {
			p.Rules = append(p.Rules, box) // as TeX draws them
		} else {
			p.Pictures = append(p.Pictures, box)
		}
	case group:
		toPage = d.matrixOf(object).then(toPage)
		for i := range d.count("FPDFFormObj_CountObjects", object) {
			p.readObject(d.call("FPDFFormObj_GetObject", object, i), toPage)
		}
	}
}

// widen saves text that PDFium would pass over for having no width, as a lone Chinese character has when
// its font is not in the file. An outline gives it some.
func (in *instance) widen(text word) {
	const outlined = 1
	mode := in.call("FPDFTextObj_GetTextRenderMode", text)
	one := math.Float64bits(1)
	in.call("FPDFTextObj_SetTextRenderMode", text, outlined)
	in.call("FPDFPageObj_SetStrokeWidth", text, word(math.Float32bits(1)))
	in.call("FPDFPageObj_Transform", text, one, 0, 0, one, 0, 0) // measures it again
	in.call("FPDFTextObj_SetTextRenderMode", text, mode)
}

// maxSegments is the most of a page's paths that are looked at. A page with more is a map or a drawing.
const maxSegments = 100_000

func (p *Page) readPath(object word, toPage matrix) {
	const curve, move = 1, 2
	d := p.doc
	if box := d.bounds(object, toPage); box.IsThin() {
		p.Rules = append(p.Rules, box) // most paths are, and this saves reading their segments
		return
	}
	segments := d.count("FPDFPath_CountSegments", object)
	if p.segments += segments; p.segments > maxSegments {
		return
	}
	toPage = d.matrixOf(object).then(toPage)
	d.call("FPDFPath_GetDrawMode", object, d.out, d.out+4)
	shape := layout.Shape{Stroked: d.outInt(1) != 0}
	for i := range segments {
		segment := d.call("FPDFPath_GetPathSegment", object, i)
		kind := d.call("FPDFPathSegment_GetType", segment)
		if kind == move {
			p.Draw(shape)
			shape.Points, shape.Curved = shape.Points[:0], false
		}
		d.call("FPDFPathSegment_GetPoint", segment, d.out, d.out+4)
		shape.Points = append(shape.Points, toPage.apply(d.outFloat(0), d.outFloat(1)))
		shape.Curved = shape.Curved || kind == curve
	}
	p.Draw(shape)
}
