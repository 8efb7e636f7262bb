package extract

import (
	"errors"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A pdfLine is a line of a page, as PDFium finds it.
type pdfLine struct {
	text  string
	glyph         // its first letter or digit
	foot  float64 // the depth at which it ends, which is lower if PDFium joined lines at a hyphen
}

// A glyph is where a character is drawn, in points, as if its line were upright.
type glyph struct {
	size, left, depth float64 // depth is the baseline, and grows down the page
}

func (p pdfPage) lines() ([]pdfLine, error) {
	loaded, err := p.lib.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.ref})
	if err != nil {
		return nil, err
	}
	chars := loaded.TextPage
	count, err := p.lib.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: chars})
	if err != nil {
		return nil, err
	}
	all, err := p.lib.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: chars, Count: max(count.Count, 0)})
	if err != nil {
		return nil, err
	}

	var lines []pdfLine
	offset := 0 // in UTF-16 units
	for text := range strings.SplitAfterSeq(all.Text, "\r\n") {
		first := offset + utf16Len(text[:max(strings.IndexFunc(text, isAlphanumeric), 0)])
		if mended := strings.TrimSpace(p.mendRightToLeft(chars, text, offset)); mended != "" {
			line := pdfLine{text: plainLetters(mended), glyph: p.glyph(chars, first)}
			line.foot = line.depth
			if i := strings.LastIndex(text, lineEndHyphen); i >= 0 {
				line.foot = p.glyph(chars, offset+utf16Len(text[:i])+1).depth
			}
			lines = append(lines, line)
		}
		offset += utf16Len(text)
	}
	_, err = p.lib.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: chars})
	return lines, err
}

// glyph measures the character at an offset in the page's text. It gives zeros if PDFium cannot say,
// which costs only a paragraph break.
func (p pdfPage) glyph(chars references.FPDF_TEXTPAGE, offset int) glyph {
	at, err := p.lib.FPDFText_GetCharIndexFromTextIndex(
		&requests.FPDFText_GetCharIndexFromTextIndex{TextPage: chars, NTextIndex: offset})
	if err != nil {
		return glyph{}
	}
	i := at.CharIndex
	font, fontErr := p.lib.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: chars, Index: i})
	matrix, matrixErr := p.lib.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: chars, Index: i})
	origin, originErr := p.lib.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: chars, Index: i})
	if errors.Join(fontErr, matrixErr, originErr) != nil {
		return glyph{}
	}
	m := matrix.Matrix
	sin, cos := math.Sincos(math.Atan2(float64(m.B), float64(m.A)))
	return glyph{
		size:  math.Abs(font.FontSize * (float64(m.D)*cos - float64(m.C)*sin)),
		left:  origin.X*cos + origin.Y*sin,
		depth: origin.X*sin - origin.Y*cos,
	}
}

// paragraphs joins a page's lines, and takes short runs of large type for headings.
func paragraphs(lines []pdfLine) []document.Block {
	const (
		headingSize  = 1.15 // times that of the page's body
		headingBytes = 150
	)
	bodySize, leading := typical(lines)
	var blocks []document.Block
	for len(lines) > 0 {
		texts := []string{lines[0].text}
		for n := 1; n < len(lines) && continues(lines[n-1], lines[n], leading); n++ {
			texts = append(texts, lines[n].text)
		}
		b := document.Block{Text: unwrap(texts)}
		size := lines[0].size / bodySize
		if size > headingSize && len(b.Text) <= headingBytes && letters(b.Text) > 2 {
			b.Text, b.Heading = oneLine(b.Text), int(max(1, 7-2*size))
		}
		blocks, lines = append(blocks, b), lines[len(texts):]
	}
	return mendHyphens(blocks)
}

// typical returns the type size that most of the text has, and the commonest distance between lines
// as a multiple of their size.
func typical(lines []pdfLine) (size, leading float64) {
	sizes, leadings := map[float64]int{}, map[float64]int{}
	leading = 1.2
	for i, line := range lines {
		s := max(math.Round(line.size*2)/2, 0.5)
		if sizes[s] += len(line.text); sizes[s] > sizes[size] {
			size = s
		}
		if i > 0 && line.size > 0 {
			l := math.Round((line.depth-lines[i-1].foot)/line.size*10) / 10
			if leadings[l]++; l >= 1 && l <= 2.5 && leadings[l] > leadings[leading] {
				leading = l
			}
		}
	}
	return size, leading
}

// continues reports whether next belongs to the same paragraph as line.
func continues(line, next pdfLine, leading float64) bool {
	const fullLine = 50 // characters
	size := max(line.size, next.size)
	if math.Abs(line.size-next.size) > 0.1*size {
		return false
	}
	last := lastRune(line.text)
	if unicode.IsLower(firstRune(next.text)) && (unicode.IsLetter(last) || last == ',') {
		return true // even from the foot of one column to the top of the next
	}
	if width(line.text) >= fullLine && isProse(line.text) && !endsSentence(line.text) {
		leading = max(leading, 1.6) // this paragraph may be set more loosely than the page's others
	}
	gap := next.depth - line.foot
	return gap > -size && gap < 1.25*leading*size
}

// plainLetters replaces ligatures, Arabic presentation forms and radicals, which are ways of drawing
// letters, by the letters.
func plainLetters(text string) string {
	var b strings.Builder
	for _, c := range text {
		if c >= 0xfb00 && c <= 0xfdff || c >= 0xfe70 && c <= 0xfefc || c >= 0x2f00 && c <= 0x2fdf {
			b.WriteString(norm.NFKC.String(string(c)))
		} else {
			b.WriteRune(c)
		}
	}
	return b.String()
}

func letters(text string) (n int) {
	for _, c := range text {
		if unicode.IsLetter(c) {
			n++
		}
	}
	return n
}

func utf16Len(text string) (n int) {
	for _, c := range text {
		n += utf16.RuneLen(c)
	}
	return n
}
