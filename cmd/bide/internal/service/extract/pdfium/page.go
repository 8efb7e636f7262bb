package pdfium

import (
	"cmp"
	"image"
	"math"

	"github.com/bide/bide/cmd/bide/internal/service/extract/layout"
)

// A Page is what one page holds.
type Page struct {
	layout.Page
	Area     float64      // in square points
	Pictures []layout.Box // where they are drawn
	Shapes   int          // how many paths are drawn
	Unseen   int          // how many glyphs are invisible, as the text that OCR has laid over a scan is
	Fields   []Field
	Comments []string
	Files    []string // the names of those that are pinned to the page

	HasOverlays bool // stamps, recordings or the like that have no text to give

	doc      *Document
	handle   word
	texts    []word // its text objects
	segments word   // of its paths, so far
}

// Page reads a page, from 1. The caller closes it.
func (d *Document) Page(number int) (*Page, error) {
	p := &Page{doc: d, handle: d.call("FPDF_LoadPage", d.handle, word(number-1))}
	if p.handle == 0 {
		return nil, cmp.Or(d.err, ErrDamaged)
	}
	width, height := p.size()
	p.Area = width * height
	for i := range d.count("FPDFPage_CountObjects", p.handle) {
		p.readObject(d.call("FPDFPage_GetObject", p.handle, i), flipped)
	}
	p.readGlyphs()
	p.readAnnotations()
	return p, d.err
}

// Close frees the page's memory in the engine.
func (p *Page) Close() { p.doc.call("FPDF_ClosePage", p.handle) }

func (p *Page) size() (width, height float64) {
	return p.doc.float("FPDF_GetPageWidthF", p.handle), p.doc.float("FPDF_GetPageHeightF", p.handle)
}

// HideText leaves the typed text out of later renderings.
func (p *Page) HideText() {
	for _, object := range p.texts {
		p.doc.call("FPDFPageObj_SetIsActive", object, 0)
	}
}

// Render draws the page.
func (p *Page) Render(dpi float64) (*image.Gray, error) {
	const pointsPerInch, maxSide = 72, 5000
	const gray, white = 1, 0xffffffff
	d := p.doc
	w, h := p.size()
	w, h = max(w, 1), max(h, 1)
	scale := min(dpi/pointsPerInch, maxSide/max(w, h))
	width, height := word(max(math.Ceil(w*scale), 1)), word(max(math.Ceil(h*scale), 1))
	bitmap := d.call("FPDFBitmap_CreateEx", width, height, gray, 0, 0)
	if bitmap == 0 {
		return nil, cmp.Or(d.err, ErrMemory)
	}
	defer d.call("FPDFBitmap_Destroy", bitmap)
	d.call("FPDFBitmap_FillRect", bitmap, 0, 0, width, height, white)
	d.call("FPDF_RenderPageBitmap", bitmap, p.handle, 0, 0, width, height, 0, 0)
	pixels, stride := d.call("FPDFBitmap_GetBuffer", bitmap), d.call("FPDFBitmap_GetStride", bitmap)
	picture := image.NewGray(image.Rect(0, 0, int(width), int(height)))
	for y := range height {
		copy(picture.Pix[y*width:], d.memory(pixels+y*stride, width))
	}
	return picture, d.err
}
