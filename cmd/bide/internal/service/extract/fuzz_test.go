package extract

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
	"github.com/bide/bide/cmd/bide/internal/service/extract/layout"
)

// checkAnyInput reads data in this process, where the fuzzer can see it. Whatever it holds, the
// outcome must be a Failure or clean text.
func checkAnyInput(t *testing.T, filename string, data []byte) {
	r := reader{order: order{Limits: Limits{Unpacked: 4 * mebibyte}.orDefault()}, send: func(report) {}}
	src := inMemory(data)
	format, err := detect(src, filename)
	if _, converted := successors[format]; converted || format == "pdf" || slices.Contains(imageFormats, format) {
		return // other programs parse these
	}
	if err == nil {
		err = r.read(format, src)
	}
	if _, final := errors.AsType[*document.Failure](err); err != nil && !final {
		t.Fatalf("error %v is no Failure", err)
	}
	control := func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }
	for _, b := range r.Blocks {
		if strings.TrimSpace(b.Text) == "" || !utf8.ValidString(b.Text+b.Columns) ||
			strings.ContainsFunc(b.Text, control) || b.Page > r.Pages || b.Heading < 0 {
			t.Fatalf("bad block %#v", b)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, sample := range textSamples {
		f.Add(sample.filename, []byte(sample.text))
	}
	for _, sample := range slices.Concat(seenSamples(), gapSamples(), mailSamples()) {
		f.Add(sample.filename, sample.data)
	}
	f.Add("a.docx", extracttest.DOCX(wordBody))
	f.Add("a.epub", book(""))
	f.Add("a.doc", compoundFile("Workbook", nil))
	f.Fuzz(checkAnyInput)
}

// FuzzMarkup puts its input behind the checksums that would stop a mutated archive.
func FuzzMarkup(f *testing.F) {
	f.Add(wordBody)
	f.Add(openText)
	f.Add(wordLists + wordListItems)
	f.Add(openListStyles + openListItems)
	f.Add(officeEquations + el("p", el("frame", el("object", mathMLEquations))))
	f.Add(el(`row r="2"`, el(`c r="B2"`, el("f", "A1+1")), el(`c t="inlineStr"`, el("is", run("x")))))
	f.Add(el("page", el(`frame class="title"`, el("p", "x"))))
	f.Add(el(`style styleId="a"`, `<basedOn val="a"/>`) + el("p", el("pPr", `<pStyle val="a"/>`), run("x")))
	f.Add(el(`footnote id="1"`, el("p", run("x"), `<footnoteReference id="1"/>`)))
	f.Fuzz(func(t *testing.T, markup string) {
		checkAnyInput(t, "a.docx", extracttest.Zip(map[string]string{
			"word/document.xml":            el("document", markup),
			"word/_rels/document.xml.rels": links("styles", "document.xml", "numbering", "document.xml"),
		}))
		checkAnyInput(t, "a.pptx", extracttest.Zip(map[string]string{
			"ppt/presentation.xml":            el("presentation", el("sldIdLst", `<sldId r:id="s.xml"/>`)),
			"ppt/_rels/presentation.xml.rels": links("slide", "s.xml"),
			"ppt/s.xml":                       el("sld", markup),
		}))
		for _, kind := range []string{"text", "presentation", "spreadsheet"} {
			checkAnyInput(t, "a", styledOpenDocument(kind, markup, markup))
		}
		checkAnyInput(t, "a.xlsx", workbookOf(markup, nil))
	})
}

// FuzzParagraphs checks that laying out a page loses no letter.
func FuzzParagraphs(f *testing.F) {
	f.Add("A line that is us\ufffeing a hyphen\nand goes on\n• 日本\n語", 11.0, 14.0)
	f.Fuzz(func(t *testing.T, page string, size, leading float64) {
		var lines []layout.Line
		for i, text := range strings.Split(strings.ToValidUTF8(page, "?"), "\n") {
			lines = append(lines, layout.Line{Text: text, Size: size * float64(1+i%3/2), Baseline: leading * float64(i)})
		}
		kept := 0
		for _, b := range mendHyphens(paragraphs(lines, size, 1.2)) {
			kept += letters(b.Text)
		}
		if kept != letters(page) {
			t.Errorf("kept %d letters of %d", kept, letters(page))
		}
	})
}
