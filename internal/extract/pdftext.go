package extract

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"

	"github.com/bide/bide/internal/document"
)

// A pdfLine is a line of a page, as PDFium finds it.
type pdfLine struct {
	text  string
	size  float64 // of its type, in points
	depth float64 // of its baseline, growing down the page whichever way the text is turned
}

// lineEndHyphen is what PDFium puts in place of a hyphen and the line break after it.
const lineEndHyphen = "\ufffe"

func (p pdfPage) lines() ([]pdfLine, error) {
	loaded, err := p.lib.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.ref})
	if err != nil {
		return nil, err
	}
	chars := loaded.TextPage
	defer p.lib.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: chars}) //nolint:errcheck // only frees
	count, err := p.lib.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: chars})
	if err != nil || count.Count <= 0 {
		return nil, err
	}
	all, err := p.lib.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: chars, Count: count.Count})
	if err != nil {
		return nil, err
	}

	var lines []pdfLine
	offset := 0 // in UTF-16 units
	for text := range strings.SplitAfterSeq(all.Text, "\r\n") {
		if first := strings.IndexFunc(text, isAlphanumeric); first >= 0 {
			line := p.place(chars, offset+utf16Len(text[:first]))
			line.text = strings.TrimSpace(text)
			lines = append(lines, line)
		} else if len(lines) > 0 {
			lines[len(lines)-1].text += " " + strings.TrimSpace(text)
		}
		offset += utf16Len(text)
	}
	return lines, nil
}

// place measures the character at an offset in the page's text. It gives zeros if PDFium cannot say,
// which costs only a paragraph break.
func (p pdfPage) place(chars references.FPDF_TEXTPAGE, offset int) pdfLine {
	at, err := p.lib.FPDFText_GetCharIndexFromTextIndex(
		&requests.FPDFText_GetCharIndexFromTextIndex{TextPage: chars, NTextIndex: offset})
	if err != nil {
		return pdfLine{}
	}
	font, err := p.lib.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: chars, Index: at.CharIndex})
	if err != nil {
		return pdfLine{}
	}
	matrix, err := p.lib.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: chars, Index: at.CharIndex})
	if err != nil {
		return pdfLine{}
	}
	origin, err := p.lib.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: chars, Index: at.CharIndex})
	if err != nil {
		return pdfLine{}
	}
	m := matrix.Matrix
	sin, cos := math.Sincos(math.Atan2(float64(m.B), float64(m.A)))
	scale := math.Abs(float64(m.D)*cos - float64(m.C)*sin)
	return pdfLine{size: math.Abs(font.FontSize) * scale, depth: origin.X*sin - origin.Y*cos}
}

// paragraphs joins a page's lines, and takes short runs of large type for headings.
func paragraphs(lines []pdfLine) []document.Block {
	const (
		headingSize  = 1.15 // times that of the page's body
		headingBytes = 150
	)
	bodySize, leading := typical(lines)
	var page strings.Builder
	for _, line := range lines {
		page.WriteString(line.text + " ")
	}
	hyphens := newHyphenMender(page.String())

	var blocks []document.Block
	for len(lines) > 0 {
		var text strings.Builder
		text.WriteString(lines[0].text)
		n := 1
		for ; n < len(lines) && continues(lines[n-1], lines[n], leading); n++ {
			text.WriteString(lineJoint(lines[n-1].text, lines[n].text) + lines[n].text)
		}
		b := document.Block{Text: plainLetters(hyphens.mend(text.String()))}
		if lines[0].size > headingSize*bodySize && len(b.Text) <= headingBytes && letters(b.Text) > 2 {
			b.Heading = max(1, 6-int(2*lines[0].size/bodySize))
		}
		blocks, lines = append(blocks, b), lines[n:]
	}
	return blocks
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
			l := math.Round((line.depth-lines[i-1].depth)/line.size*10) / 10
			if leadings[l]++; l >= 1 && l <= 2.5 && leadings[l] > leadings[leading] {
				leading = l
			}
		}
	}
	return size, leading
}

// continues reports whether next belongs to the same paragraph as line.
func continues(line, next pdfLine, leading float64) bool {
	if first, _ := utf8.DecodeRuneInString(next.text); unicode.IsLower(first) && !endsSentence(line.text) {
		return true // even from the foot of one column to the top of the next
	}
	size := max(line.size, next.size)
	// Each hyphen that PDFium took in hides a line.
	gap := next.depth - line.depth - float64(strings.Count(line.text, lineEndHyphen))*leading*size
	return math.Abs(line.size-next.size) <= 0.1*size && gap > -size && gap < 1.25*leading*size
}

func endsSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return unicode.Is(unicode.Sentence_Terminal, last)
}

// lineJoint returns what goes between two lines of a paragraph: nothing in scripts that wrap
// anywhere, a space before a small letter, and otherwise a break, as it may be a list or a table.
func lineJoint(line, next string) string {
	last, _ := utf8.DecodeLastRuneInString(line)
	first, _ := utf8.DecodeRuneInString(next)
	switch {
	case unspaced(last) && unspaced(first):
		return ""
	case unicode.IsLower(first):
		return " "
	}
	return "\n"
}

func unspaced(c rune) bool {
	return c == 'ー' || unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// A hyphenMender decides whether a hyphen at a line's end broke a word ("us-ing") or joined two
// ("open-domain"), by how the page spells it elsewhere. It holds the page in lower case.
type hyphenMender map[string]bool

func newHyphenMender(page string) hyphenMender {
	if !strings.Contains(page, lineEndHyphen) {
		return nil
	}
	words := hyphenMender{}
	inWord := func(c rune) bool { return isAlphanumeric(c) || c == '-' || c == '\ufffe' }
	for word := range strings.FieldsFuncSeq(strings.ToLower(page), func(c rune) bool { return !inWord(c) }) {
		words[word] = true
	}
	return words
}

func (words hyphenMender) mend(text string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, lineEndHyphen)
		if b.WriteString(before); !found {
			return b.String()
		}
		left := before[len(strings.TrimRightFunc(before, isAlphanumeric)):]
		right := after[:len(after)-len(strings.TrimLeftFunc(after, isAlphanumeric))]
		if words.compound(left, right) {
			b.WriteByte('-')
		}
		text = after
	}
}

func (words hyphenMender) compound(left, right string) bool {
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	if unicode.IsDigit(first) || unicode.IsDigit(last) || unicode.IsUpper(first) != unicode.IsUpper(last) && len(left) > 1 {
		return true
	}
	left, right = strings.ToLower(left), strings.ToLower(right)
	if words[left+right] {
		return false
	}
	return words[left+"-"+right] || len(left) > 3 && len(right) > 3 && words[left] && words[right]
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

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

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
