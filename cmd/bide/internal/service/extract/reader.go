package extract

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A reader turns one file into a Result, inside a child. Each format is a method in its own file.
type reader struct {
	order
	Result
	engine *pdfEngine
	send   func(report)

	page         int    // of the blocks being added
	line         []byte // the paragraph being written
	lastShift    shift
	hasEquations bool
	embedded     bool             // a file inside the file is being read
	asides       []document.Block // to follow that paragraph
	inCell       bool             // asides wait for the end of the table
	text         int64            // counted towards Limits.Text
}

// A source is a file's bytes.
type source = *io.SectionReader

func (r *reader) readFile() error {
	return withFile(r.Path, func(src source) (err error) {
		if r.Type, err = detect(src, r.Filename); err != nil {
			return err
		}
		if err := r.read(r.Type, src); err != nil {
			return err
		}
		return r.checkGaps()
	})
}

func inMemory(data []byte) source {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func withFile(path string, use func(source) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return use(io.NewSectionReader(f, 0, info.Size()))
}

func (r *reader) read(format string, src source) error {
	var err error
	switch format {
	case "pdf":
		err = r.readPDF(src)
	case "docx":
		err = r.readArchive(src, format, r.readDOCX)
	case "pptx":
		err = r.readArchive(src, format, r.readPPTX)
	case "xlsx":
		err = r.readArchive(src, format, r.readXLSX)
	case "odt", "odp", "ods":
		err = r.readArchive(src, format, r.readOpenDocument)
	case "epub":
		err = r.readArchive(src, format, r.readEPUB)
	case "doc", "ppt", "xls", "rtf":
		err = r.readLegacy(format, src)
	case "html":
		err = r.readHTML(src)
	case "md":
		err = r.readMarkdown(src)
	case "csv", "tsv":
		err = r.readCSV(src)
	case "eml", "mht":
		err = r.readMail(src)
	case "txt":
		err = r.readText(src)
	default:
		err = r.readImage(format, src)
	}
	return cmp.Or(err, r.checkText())
}

// checkText fails once there is too much text. From then on add keeps nothing, so a format need call
// it only to stop early.
func (r *reader) checkText() error {
	if r.text > r.Limits.Text {
		return tooLarge("The file holds more than the limit of %s of text.", size(r.Limits.Text))
	}
	return nil
}

func (r *reader) setPages(n int) error {
	if r.Pages = n; n > r.Limits.Pages {
		return tooLarge("The file has %d pages, and the limit is %d.", n, r.Limits.Pages)
	}
	return nil
}

// pageDone reports progress, which also restarts the parent's clock.
func (r *reader) pageDone() { r.send(report{Done: r.page, Total: r.Pages}) }

// add appends a block of the current page, unless it is blank.
func (r *reader) add(b document.Block) {
	if !b.Row {
		b.Text = clean(b.Text)
	}
	if b.Text == "" {
		return
	}
	if r.text += int64(len(b.Text)) + blockCost; r.text <= r.Limits.Text {
		b.Page = r.page
		r.Blocks = append(r.Blocks, b)
	}
}

// write adds to the paragraph that endParagraph will add.
func (r *reader) write(text string) {
	if end := r.lastShift.end; end > 0 && end == len(r.line) && wouldJoinNumbers(string(r.line[end-1:]), text) {
		r.line = append(r.line, ' ')
	}
	r.line = append(r.line, text...)
}

// endParagraph adds what has been written, as a heading if level is not 0.
func (r *reader) endParagraph(level int) {
	r.add(document.Block{Text: string(r.line), Heading: level})
	r.line, r.lastShift = r.line[:0], shift{}
}

// capture returns the blocks that walk adds, in place of adding them. The paragraph being written
// goes on afterwards.
func (r *reader) capture(walk func()) []document.Block {
	blocks, line, lastShift := r.Blocks, r.line, r.lastShift
	r.Blocks, r.line, r.lastShift = nil, nil, shift{}
	walk()
	r.endParagraph(0)
	captured := r.Blocks
	r.Blocks, r.line, r.lastShift = blocks, line, lastShift
	for _, b := range captured {
		r.text -= int64(len(b.Text)) + blockCost
	}
	return captured
}

func (r *reader) addAll(blocks []document.Block) {
	for _, b := range blocks {
		r.add(b)
	}
}

// addDistinct adds headers or footers, which mostly repeat from section to section, as body text.
func (r *reader) addDistinct(blocks []document.Block) {
	seen := map[string]bool{}
	for _, b := range blocks {
		if !seen[b.Text] {
			seen[b.Text] = true
			r.add(document.Block{Text: b.Text, Row: b.Row})
		}
	}
}

// setAside keeps the blocks that walk adds, such as a footnote or a text box, for addAsides to add
// once the paragraph that they interrupt has ended.
func (r *reader) setAside(walk func()) {
	earlier, inCell := r.asides, r.inCell
	r.asides, r.inCell = nil, false
	earlier = append(earlier, r.capture(walk)...)
	r.asides, r.inCell = earlier, inCell
}

func (r *reader) addAsides() {
	if !r.inCell {
		r.addAll(r.asides)
		r.asides = nil
	}
}

// captureCell is capture for a table's cell. Its notes are kept for addAsides, or they would pass for its value.
func (r *reader) captureCell(walk func()) []document.Block {
	defer func(outer bool) { r.inCell = outer }(r.inCell)
	r.inCell = true
	return r.capture(walk)
}

// clean makes each run of white space one space or one line break, and drops the characters that
// are not seen but would break a word or drive a terminal.
func clean(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	var gap rune
	for _, c := range text {
		switch {
		case c == '\n' || c == '\r' || c == '\v' || c == '\u2028' || c == '\u2029':
			gap = '\n'
		case unicode.IsSpace(c):
			if gap == 0 {
				gap = ' '
			}
		case !invisible(c):
			if gap != 0 && b.Len() > 0 {
				b.WriteRune(gap)
			}
			gap = 0
			b.WriteRune(c)
		}
	}
	return b.String()
}

func invisible(c rune) bool {
	switch c {
	case '\u00ad', '\u200b', '\u2060', '\ufeff', '\ufffe', '\uffff':
		return true
	}
	return unicode.IsControl(c) || c > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, c)
}

func corrupt(format string, cause any) error {
	return document.Fail(document.Corrupt,
		"The %s file is damaged or cut off (%v). Download or save it again.", strings.ToUpper(format), cause)
}

var errEncrypted = document.Fail(document.Encrypted,
	"The file is protected by a password. Open it, save a copy without the password, and upload that.")
