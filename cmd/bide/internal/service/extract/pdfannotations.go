package extract

import (
	"cmp"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/responses"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// filledFields returns "name: value" for each field of the page that has been filled in. These are
// no part of the page's text.
func (p pdfPage) filledFields() ([]document.Block, error) {
	if !p.hasForm {
		return nil, nil
	}
	form, err := p.lib.GetForm(&requests.GetForm{Page: p.ref})
	if err != nil {
		return nil, err
	}
	var blocks []document.Block
	for _, field := range form.Fields {
		if value := strings.TrimSpace(fieldValue(field)); value != "" {
			name := cmp.Or(field.ToolTip, field.Name[strings.LastIndex(field.Name, ".")+1:])
			blocks = append(blocks, document.Block{Text: name + ": " + value})
		}
	}
	return blocks, nil
}

func fieldValue(field responses.FormField) string {
	switch {
	case field.Type == enums.FPDF_FORMFIELD_TYPE_CHECKBOX && field.IsChecked != nil && *field.IsChecked:
		return "checked"
	case field.Value != nil:
		return *field.Value
	}
	return strings.Join(field.Values, ", ")
}

// comments returns the page's notes, and the text that has been typed over it, as people fill in a
// form that has no fields.
func (p pdfPage) comments() ([]document.Block, error) {
	count, err := p.lib.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: p.ref})
	if err != nil {
		return nil, err
	}
	var blocks []document.Block
	for i := range count.Count {
		opened, err := p.lib.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: p.ref, Index: i})
		if err != nil {
			continue // an entry that points to nothing
		}
		blocks = append(blocks, document.Block{Text: p.commentText(opened.Annotation)})
		_, err = p.lib.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: opened.Annotation})
		if err != nil {
			return nil, err
		}
	}
	return blocks, nil
}

// commentText returns "" for an annotation that is no comment, or that PDFium cannot read.
func (p pdfPage) commentText(annotation references.FPDF_ANNOTATION) string {
	kind, err := p.lib.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: annotation})
	if err != nil || kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_LINK || kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_POPUP ||
		kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_WIDGET {
		return ""
	}
	text, err := p.lib.FPDFAnnot_GetStringValue(
		&requests.FPDFAnnot_GetStringValue{Annotation: annotation, Key: "Contents"})
	if err != nil {
		return ""
	}
	return text.Value
}
