// Package extracttest makes documents for tests.
package extracttest

import (
	"bytes"
	"fmt"
	"strings"
)

// PDF returns a PDF with one page for each text, which must be ASCII. Lines are wrapped, and a page is
// as long as its text needs.
func PDF(pages ...string) []byte {
	typed := make([]Page, len(pages))
	for i, text := range pages {
		typed[i] = TextPage(text)
	}
	return Assemble(typed...)
}

// A Page is one page for [Assemble].
type Page struct {
	Width, Height int      // in points
	Content       string   // PDF operators, to which Helvetica is /F1
	Fonts         string   // more entries of the page's fonts, such as "/F2 << ... >>"
	Fields        []string // the entries of each form field's dictionary
	Annotations   []string // the same, for other annotations
}

var escaper = strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`)

// TextPage returns a page of typed text.
func TextPage(text string) Page {
	lines := wrap(text, 80)
	height := max(792, 144+14*len(lines))
	var content strings.Builder
	fmt.Fprintf(&content, "BT /F1 11 Tf 14 TL 72 %d Td\n", height-72)
	for _, line := range lines {
		fmt.Fprintf(&content, "(%s) Tj T*\n", escaper.Replace(line))
	}
	return Page{Width: 612, Height: height, Content: content.String() + "ET"}
}

func wrap(text string, width int) (lines []string) {
	for paragraph := range strings.SplitSeq(text, "\n") {
		line := ""
		for word := range strings.FieldsSeq(paragraph) {
			if line != "" && len(line)+len(word) >= width {
				lines, line = append(lines, line), ""
			}
			line = strings.TrimPrefix(line+" "+word, " ")
		}
		lines = append(lines, line)
	}
	return lines
}

// Assemble returns a PDF of the given pages.
func Assemble(pages ...Page) []byte { return File{Pages: pages}.Bytes() }

// A File is a PDF that has more than pages.
type File struct {
	Pages       []Page
	Attachments [][2]string // the name and the content of each
	XFA         string      // a form for the viewer to lay out
}

// Bytes returns the PDF.
func (f File) Bytes() []byte {
	const font = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
	objects := []string{"", "", font} // the catalog and the page tree are filled in last
	add := func(format string, args ...any) string {
		objects = append(objects, fmt.Sprintf(format, args...))
		return fmt.Sprintf("%d 0 R ", len(objects))
	}
	stream := func(data string) string { return add("<< /Length %d >>\nstream\n%s\nendstream", len(data), data) }
	var kids, fields, files strings.Builder
	for _, file := range f.Attachments {
		fmt.Fprintf(&files, "(%s) %s", file[0], add("<< /Type /Filespec /F (%s) /EF << /F %s>> >>", file[0], stream(file[1])))
	}
	for _, p := range f.Pages {
		var annotations strings.Builder
		for _, field := range p.Fields {
			annotations.WriteString(add("<< /Type /Annot /Subtype /Widget /Rect [72 72 272 92] %s >>", field))
		}
		fields.WriteString(annotations.String())
		for _, other := range p.Annotations {
			annotations.WriteString(add("<< /Type /Annot /Rect [72 72 272 92] %s >>", other))
		}
		content := stream(p.Content)
		kids.WriteString(add("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 %d %d] /Contents %s/Annots [%s] "+
			"/Resources << /Font << /F1 3 0 R %s>> >> >>", p.Width, p.Height, content, &annotations, p.Fonts))
	}
	more := ""
	if fields.Len() > 0 {
		more = "/AcroForm << /Fields [" + fields.String() + "] >>"
	} else if f.XFA != "" {
		more = "/NeedsRendering true /AcroForm << /Fields [] /XFA " + stream(f.XFA) + ">>"
	}
	if files.Len() > 0 {
		more += "/Names << /EmbeddedFiles << /Names [" + files.String() + "] >> >>"
	}
	objects[0] = "<< /Type /Catalog /Pages 2 0 R " + more + ">>"
	objects[1] = fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] >>", len(f.Pages), &kids)

	var file, xref bytes.Buffer
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&xref, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file.Bytes(),
		"xref\n0 %d\n0000000000 65535 f \n%strailer\n<< /Size %[1]d /Root 1 0 R >>\nstartxref\n%[3]d\n%%%%EOF\n",
		len(objects)+1, &xref, file.Len())
}
