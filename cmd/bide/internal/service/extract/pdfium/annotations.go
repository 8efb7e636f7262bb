package pdfium

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/extract/layout"
)

// A Field is a part of a form that has been filled in. Its value is no part of the page's text.
type Field struct {
	Name, Value string
	Box         layout.Box
	Unnamed     bool // its name is one that a program made up, such as Text1
}

var madeUpName = regexp.MustCompile(`(?i)^(?:text|field|box|combo|list|dropdown|untitled|undefined|f|[^\pL])*$`)

func (p *Page) readAnnotations() {
	const link, strikeOut, popup, pinnedFile, widget = 2, 12, 16, 17, 20
	const freeText, stamp, sound, movie, screen, watermark, model, richMedia = 3, 13, 18, 19, 21, 24, 25, 26
	d := p.doc
	if d.form != 0 { // without this no box counts as ticked
		d.call("FORM_OnAfterLoadPage", p.handle, d.form)
		defer d.call("FORM_OnBeforeClosePage", p.handle, d.form)
	}
	for i := range d.count("FPDFPage_GetAnnotCount", p.handle) {
		annotation := d.call("FPDFPage_GetAnnot", p.handle, i)
		if annotation == 0 {
			continue // an entry that points to nothing
		}
		switch d.call("FPDFAnnot_GetSubtype", annotation) {
		case link, popup:
		case widget:
			p.readField(annotation)
		case pinnedFile:
			p.Files = append(p.Files, d.attachmentName(d.call("FPDFAnnot_GetFileAttachment", annotation)))
			p.readComment(annotation)
		case strikeOut:
			p.readStrikeOut(annotation)
			p.readComment(annotation)
		case freeText, stamp, watermark:
			comments := len(p.Comments)
			p.readComment(annotation)
			p.HasOverlays = p.HasOverlays || len(p.Comments) == comments
		case sound, movie, screen, model, richMedia:
			p.HasOverlays = true
			p.readComment(annotation)
		default:
			p.readComment(annotation)
		}
		d.call("FPDFPage_CloseAnnot", annotation)
	}
}

// readComment reads a note, or text that is typed over the page, as people fill in a form with no fields.
func (p *Page) readComment(annotation word) {
	if text := p.doc.text("FPDFAnnot_GetStringValue", annotation, p.doc.key("Contents")); text != "" {
		p.Comments = append(p.Comments, text)
	}
}

func (p *Page) readStrikeOut(annotation word) {
	d := p.doc
	for i := range d.count("FPDFAnnot_CountAttachmentPoints", annotation) {
		if d.is("FPDFAnnot_GetAttachmentPoints", annotation, i, d.out) {
			var corners [4]layout.Point
			for n := range word(len(corners)) {
				corners[n] = flipped.apply(d.outFloat(2*n), d.outFloat(2*n+1))
			}
			p.Struck = append(p.Struck, layout.Around(corners[:]...))
		}
	}
}

func (p *Page) readField(widget word) {
	const checkBox, radioButton, comboBox, listBox, textField = 2, 3, 4, 5, 6
	d := p.doc
	if d.form == 0 {
		return
	}
	var (
		value string
		box   layout.Box
	)
	if d.is("FPDFAnnot_GetRect", widget, d.out) {
		box = d.outBox(flipped)
	}
	kind := d.call("FPDFAnnot_GetFormFieldType", d.form, widget)
	switch kind {
	case checkBox, radioButton:
		ticked := d.is("FPDFAnnot_IsChecked", d.form, widget)
		p.Boxes = append(p.Boxes, layout.CheckBox{Box: box, Ticked: ticked})
		if ticked && kind == checkBox {
			value = "checked"
		} else if ticked {
			value = d.text("FPDFAnnot_GetFormFieldExportValue", d.form, widget)
		}
	case comboBox, listBox, textField:
		value = cmp.Or(d.chosen(widget), d.text("FPDFAnnot_GetFormFieldValue", d.form, widget))
	}
	if value = strings.TrimSpace(value); value != "" {
		name := d.text("FPDFAnnot_GetFormFieldName", d.form, widget)
		name = cmp.Or(d.text("FPDFAnnot_GetFormFieldAlternateName", d.form, widget), name[strings.LastIndex(name, ".")+1:])
		typed := kind != checkBox && kind != radioButton // which stand by their labels already
		p.Fields = append(p.Fields, Field{name, value, box, typed && madeUpName.MatchString(name)})
	}
}

// chosen returns the labels of a list's selected options, which its value may give only as codes.
func (d *Document) chosen(widget word) string {
	var labels []string
	for i := range d.count("FPDFAnnot_GetOptionCount", d.form, widget) {
		if d.is("FPDFAnnot_IsOptionSelected", d.form, widget, i) {
			labels = append(labels, d.text("FPDFAnnot_GetOptionLabel", d.form, widget, i))
		}
	}
	return strings.Join(labels, ", ")
}
