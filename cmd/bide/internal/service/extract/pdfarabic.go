package extract

import (
	"regexp"
	"strings"

	"github.com/klippa-app/go-pdfium/references"
)

var (
	alefLam     = regexp.MustCompile(`[اأإآ]ل`)
	strayMark   = regexp.MustCompile(` ([\x{064b}-\x{0652}])`)
	gluedScript = regexp.MustCompile(`([A-Za-z])([\p{Arabic}\p{Hebrew}])`)
)

// mendRightToLeft undoes the slips that PDFium makes as it turns a line into reading order. The line
// begins at offset in the page's text.
//
// It reverses the two letters of the lam-alef ligature along with the rest. They are told from a true
// alef and lam by being drawn as one glyph, in one place.
func (p pdfPage) mendRightToLeft(chars references.FPDF_TEXTPAGE, line string, offset int) string {
	if !strings.ContainsFunc(line, func(c rune) bool { return c >= 0x0590 && c <= 0x06ff }) {
		return line
	}
	const letter = len("ل")
	mended, from := []byte(line), 0
	for _, m := range alefLam.FindAllStringIndex(line, -1) {
		offset, from = offset+utf16Len(line[from:m[0]]), m[0]
		alef, lam, next := p.glyph(chars, offset), p.glyph(chars, offset+1), p.glyph(chars, offset+2)
		if alef == lam && lam != next { // a longer ligature is a whole word
			copy(mended[m[0]:], line[m[0]+letter:m[1]]+line[m[0]:m[0]+letter])
		}
	}
	return gluedScript.ReplaceAllString(strayMark.ReplaceAllString(string(mended), "$1"), "$1 $2")
}
