package extract

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// An xfaForm reads a form that is kept as XML: the text of its template, and then each value after the caption
// of its field.
type xfaForm struct {
	*reader
	captions map[string]string // by the names of fields
	open     []xml.StartElement
	text     strings.Builder
}

func (r *reader) readXFA(data []byte) {
	if len(data) == 0 {
		return
	}
	form, before := xfaForm{reader: r, captions: map[string]string{}}, len(r.Blocks)
	if err := (&archive{format: "pdf"}).scan(bytes.NewReader(data), form.visit); err != nil || len(r.Blocks) == before {
		r.warn("Skipped an XFA form that cannot be read. Print it to a new PDF from Adobe Reader, and upload that.")
	}
}

func (f *xfaForm) visit(token xml.Token) {
	switch t := token.(type) {
	case xml.StartElement:
		f.open = append(f.open, t)
	case xml.CharData:
		shown := f.in("template") && f.in("value") && (f.in("draw") || f.in("caption")) || f.in("datasets") && f.in("data")
		if shown && !strings.HasPrefix(f.attr(len(f.open)-1, "contentType"), "image/") {
			f.text.Write(t)
		}
	case xml.EndElement:
		f.close(t.Name)
		f.open = f.open[:len(f.open)-1]
	}
}

func (f *xfaForm) close(name xml.Name) {
	const xhtml = "http://www.w3.org/1999/xhtml"
	switch {
	case name.Space == xhtml:
		if name.Local == "p" || name.Local == "br" {
			f.text.WriteByte('\n')
		}
	case f.in("datasets"):
		if value := f.take(); value != "" {
			f.add(document.Block{Text: strings.TrimSuffix(cmp.Or(f.captions[name.Local], name.Local), ":") + ": " + value})
		}
	case name.Local == "caption":
		f.captions[f.attr(len(f.open)-2, "name")] = f.take()
	case name.Local == "draw":
		f.add(document.Block{Text: f.take()})
	}
}

func (f *xfaForm) take() string {
	defer f.text.Reset()
	return clean(f.text.String())
}

func (f *xfaForm) in(name string) bool {
	return slices.ContainsFunc(f.open, func(e xml.StartElement) bool { return e.Name.Local == name })
}

// attr returns an attribute of the open element at a depth.
func (f *xfaForm) attr(depth int, name string) string {
	if depth < 0 {
		return ""
	}
	return (&node{attrs: f.open[depth].Attr}).attr(name)
}
