package extract

import (
	"math"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/layout"
	"github.com/bide/bide/cmd/bide/internal/service/extract/pdfium"
)

func (r *pdfReader) readTyped(page *pdfium.Page) {
	blocks, struck := layout.Read(page.Page)
	if struck {
		r.warnStruck()
	}
	r.continueTable(blocks)
	r.addAll(pageBlocks(blocks))
}

// pageBlocks makes paragraphs of a page's lines, and rows of its tables.
func pageBlocks(page []layout.Block) (blocks []document.Block) {
	var all []layout.Line
	for _, b := range page {
		for i := range b.Lines {
			b.Lines[i].Text = spell(b.Lines[i].Text)
		}
		all = append(all, b.Lines...)
	}
	bodySize, leading := typical(all)
	for _, b := range page {
		if b.Table != nil {
			blocks = append(blocks, tableRows(b.Table)...)
		}
		blocks = append(blocks, paragraphs(b.Lines, bodySize, leading)...)
	}
	return mendHyphens(blocks)
}

// paragraphs joins a page's lines, and takes short runs of large type for headings.
func paragraphs(lines []layout.Line, bodySize, leading float64) (blocks []document.Block) {
	const (
		headingSize  = 1.15 // times that of the page's body
		headingBytes = 150
	)
	for len(lines) > 0 {
		texts := []string{lines[0].Text}
		for n := 1; n < len(lines) && continues(lines[n-1], lines[n], leading); n++ {
			texts = append(texts, lines[n].Text)
		}
		b := document.Block{Text: unwrap(joinAtHyphens(texts))}
		size := lines[0].Size / bodySize
		if size > headingSize && len(b.Text) <= headingBytes && letters(b.Text) > 2 {
			b.Text, b.Heading = oneLine(b.Text), int(max(1, 7-2*size))
		}
		blocks, lines = append(blocks, b), lines[len(texts):]
	}
	return blocks
}

// typical returns the type size that most of the text has, and the commonest distance between lines
// as a multiple of their size.
func typical(lines []layout.Line) (size, leading float64) {
	sizes, leadings := map[float64]int{}, map[float64]int{}
	leading = 1.2
	for i, line := range lines {
		s := max(math.Round(line.Size*2)/2, 0.5)
		if sizes[s] += len(line.Text); sizes[s] > sizes[size] {
			size = s
		}
		if i > 0 {
			l := math.Round((line.Baseline-lines[i-1].Baseline)/line.Size*10) / 10
			if leadings[l]++; l >= 1 && l <= 2.5 && leadings[l] > leadings[leading] {
				leading = l
			}
		}
	}
	return size, leading
}

// continues reports whether next belongs to the same paragraph as line.
func continues(line, next layout.Line, leading float64) bool {
	const fullLine = 50 // characters
	size := max(line.Size, next.Size)
	if math.Abs(line.Size-next.Size) > 0.1*size {
		return false
	}
	last := lastRune(line.Text)
	if unicode.IsLower(firstRune(next.Text)) && (unicode.IsLetter(last) || last == ',' || endsInHyphen(line.Text)) {
		return true // even from the foot of one column to the top of the next
	}
	if width(line.Text) >= fullLine && isProse(line.Text) && !endsSentence(line.Text) {
		leading = max(leading, 1.6) // this paragraph may be set more loosely than the page's others
	}
	gap := next.Baseline - line.Baseline
	return gap > -size && gap < 1.25*leading*size
}

var unmappedRun = regexp.MustCompile("\ufffd(?: ?\ufffd)+")

// spell turns a line of a page's layout into plain text.
func spell(text string) string {
	if !strings.Contains(text, "\xef") && !strings.Contains(text, "\xe2") {
		return text // all that is replaced below starts with one of these bytes
	}
	var line []byte
	for {
		i := strings.IndexAny(text, string(layout.Raised)+string(layout.Lowered))
		if i < 0 {
			return unmappedRun.ReplaceAllString(plainLetters(string(line)+text), "\ufffd")
		}
		line = append(line, text[:i]...)
		mark := raisedMark
		if firstRune(text[i:]) == layout.Lowered {
			mark = loweredMark
			endFraction(line)
		}
		before, _ := utf8.DecodeLastRune(line)
		shifted, rest, _ := strings.Cut(text[i+len(string(layout.Raised)):], string(layout.Level))
		line = append(line, mark(before, shifted)+shifted...)
		if text = rest; wouldJoinNumbers(shifted, rest) {
			line = append(line, ' ')
		}
	}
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
