package extract

import (
	"bytes"
	"fmt"
	"image"
	"math"
	"unicode"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// stampLetters is the most typed text that a scan is taken to carry: a page number, a case number or
// the scanner's name.
const stampLetters = 40

// legibility counts a page's letters and digits. The page is garbled if it has more characters that
// stand for nothing, as when its fonts do not say which letters they draw; only OCR can read it then.
func legibility(lines []pdfLine) (typed int, garbled bool) {
	meaningless := 0
	for _, line := range lines {
		for _, c := range line.text {
			if isAlphanumeric(c) {
				typed++
			} else if unicode.In(c, unicode.Cc, unicode.Co) || c == unicode.ReplacementChar {
				meaningless++
			}
		}
	}
	return typed, meaningless > max(typed, stampLetters)
}

// isScan reports whether a page with so many typed letters has its content in pictures.
func (p pdfPage) isScan(typed int) (bool, error) {
	const outlinedText = 100 // objects: a page of letters that were turned into shapes
	if typed > stampLetters {
		return false, nil
	}
	objects, err := p.lib.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.ref})
	if err != nil {
		return false, err
	}
	if typed == 0 && objects.Count > outlinedText {
		return true, nil
	}
	covered := 0.0
	for i := range objects.Count {
		area, err := p.pictureArea(i)
		if err != nil {
			return false, err
		}
		covered += area
	}
	page, err := p.lib.GetPageSize(&requests.GetPageSize{Page: p.ref})
	if err != nil {
		return false, err
	}
	return typed == 0 && covered > 0 || covered > page.Width*page.Height/2, nil
}

// pictureArea returns the area of the page's nth object if it is a picture or a group that holds one.
func (p pdfPage) pictureArea(n int) (float64, error) {
	object, err := p.lib.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.ref, Index: n})
	if err != nil || !p.holdsPicture(object.PageObject) {
		return 0, err
	}
	box, err := p.lib.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject})
	if err != nil {
		return 0, err
	}
	return float64(box.Right-box.Left) * float64(box.Top-box.Bottom), nil
}

func (p pdfPage) holdsPicture(object references.FPDF_PAGEOBJECT) bool {
	kind, err := p.lib.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
	if err != nil || kind.Type != enums.FPDF_PAGEOBJ_FORM {
		return err == nil && kind.Type == enums.FPDF_PAGEOBJ_IMAGE
	}
	for i := uint64(0); ; i++ {
		member, err := p.lib.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: i})
		if err != nil {
			return false // past the last
		} else if p.holdsPicture(member.PageObject) {
			return true
		}
	}
}

// render draws the page for OCR, as a PGM picture, which takes no time to encode.
func (p pdfPage) render() (*bytes.Buffer, error) {
	const dpi, pointsPerInch, maxSide = 300, 72, 5000
	page, err := p.lib.GetPageSize(&requests.GetPageSize{Page: p.ref})
	if err != nil {
		return nil, err
	}
	side := int(math.Ceil(min(max(page.Width, page.Height)*dpi/pointsPerInch, maxSide)))
	drawn, err := p.lib.RenderPageInPixels(&requests.RenderPageInPixels{
		Page: p.ref, Width: side, Height: side, ImageFormat: requests.RenderImageFormatGrayscale,
	})
	if err != nil {
		return nil, err
	}
	defer drawn.Cleanup()
	gray := drawn.Result.RenderedImage.(*image.Gray)
	width, height := gray.Rect.Dx(), gray.Rect.Dy()
	pgm := bytes.NewBuffer(make([]byte, 0, width*height+32))
	fmt.Fprintf(pgm, "P5 %d %d 255\n", width, height)
	for y := range height {
		pgm.Write(gray.Pix[y*gray.Stride:][:width])
	}
	return pgm, nil
}
