package extract

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"image"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/layout"
	"github.com/bide/bide/cmd/bide/internal/service/extract/pdfium"
)

const (
	ocrDPI = 300

	// stampLetters is the most typed text that a scan is taken to carry: a few lines that say where and
	// when it was filed.
	stampLetters = 500

	// A page's pictures may be a scan if they cover scanShare of it. One that covers less than figureShare
	// is taken for a logo or an ornament.
	scanShare   = 1.0 / 3
	figureShare = 1.0 / 25
)

// legibility counts a page's letters and digits, and the glyphs whose fonts do not say what they are.
func legibility(glyphs []layout.Glyph) (typed, unmapped int) {
	for _, g := range glyphs {
		if isAlphanumeric(g.Char) {
			typed++
		} else if g.Char == unicode.ReplacementChar {
			unmapped++
		}
	}
	return typed, unmapped
}

// readGarbled reads a page whose fonts hide most of its text. What is typed is kept only if OCR fails.
func (r *pdfReader) readGarbled(page *pdfium.Page, typed int) error {
	before := len(r.Blocks)
	if err := r.readScan(page); err != nil || len(r.Blocks) > before {
		return err
	}
	if typed > 0 {
		r.readTyped(page)
	}
	if !slices.Contains(r.Skipped, r.page) {
		r.Skipped = append(r.Skipped, r.page)
	}
	return nil
}

// readPictures reads a page that has its content in pictures, and notes the pictures of any other.
func (r *pdfReader) readPictures(page *pdfium.Page, typed int) error {
	const outlinedText = 100 // shapes: a page of letters that were turned into them
	covered, largest := 0.0, 0.0
	for _, picture := range page.Pictures {
		share := picture.Width() * picture.Height() / page.Area
		covered, largest = covered+share, max(largest, share)
	}
	switch {
	case typed > 0 && page.Unseen > typed/2: // OCR has been done already
	case typed == 0 && (covered > 0 || page.Shapes > outlinedText):
		return r.readScan(page)
	case typed <= stampLetters && covered > scanShare:
		return r.readUnderText(page)
	case largest > figureShare || covered > scanShare:
		r.gap(picturePages)
	}
	return nil
}

// readUnderText reads what lies under a page's typed text. The backgrounds of slides are passed over, by
// being smooth or the same as on an earlier page, since OCR takes seconds.
func (r *pdfReader) readUnderText(page *pdfium.Page) error {
	const glanceDPI = 50
	page.HideText()
	glance, err := page.Render(glanceDPI)
	if err != nil || isSmooth(glance) {
		return err
	}
	digest := sha256.Sum256(glance.Pix)
	earlier, seen := r.underText[digest]
	if !seen {
		blocks, skipped := len(r.Blocks), len(r.Skipped)
		err := r.readScan(page)
		r.underText[digest] = scanResult{slices.Clone(r.Blocks[blocks:]), len(r.Skipped) > skipped}
		return err
	}
	if r.addAll(earlier.blocks); earlier.skipped {
		r.Skipped = append(r.Skipped, r.page)
	}
	return nil
}

// A scanResult is what became of a page that needed OCR.
type scanResult struct {
	blocks  []document.Block
	skipped bool
}

// isSmooth reports whether a picture lacks the sharp edges that even faint text has.
func isSmooth(picture *image.Gray) bool {
	const edge = 16 // of 255, from one pixel to the next
	for row := range slices.Chunk(picture.Pix, picture.Stride) {
		edges := 0
		for i := 1; i < len(row); i++ {
			if max(row[i], row[i-1])-min(row[i], row[i-1]) > edge {
				edges++
			}
		}
		if edges > 4 { // the two sides of a frame make so many
			return false
		}
	}
	return true
}

func (r *pdfReader) readScan(page *pdfium.Page) error {
	if !hasOCR() {
		r.Skipped = append(r.Skipped, r.page)
		return nil
	}
	picture, err := page.Render(ocrDPI)
	if err != nil {
		return err
	}
	header := fmt.Sprintf("P5 %d %d 255\n", picture.Rect.Dx(), picture.Rect.Dy()) // PGM takes no time to encode
	return r.recognize(io.MultiReader(strings.NewReader(header), bytes.NewReader(picture.Pix)), func(recognized ocrPage) error {
		r.addRecognized(recognized)
		return nil
	})
}
