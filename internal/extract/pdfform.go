package extract

import (
	"cmp"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/responses"

	"github.com/bide/bide/internal/document"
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
