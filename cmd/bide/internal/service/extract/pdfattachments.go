package extract

import (
	"bytes"
	"errors"
	"io"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/pdfium"
)

// readPDFAttachments reads the files in a PDF, which are all that a portfolio has. Each follows its name, and
// is on no page. Their pages count towards the PDF's limit.
func (r *reader) readPDFAttachments(files []pdfium.Attachment) error {
	pages := r.Pages
	for _, file := range files {
		name := oneLine(clean(file.Name))
		known := TypeOf(name) != "unknown" || bytes.HasPrefix(file.Data, []byte("%PDF-"))
		if file.Data == nil || !known || pages >= r.Limits.Pages {
			r.warnUnreadInPDF(name)
			continue
		}
		inner, err := r.readFileInPDF(file)
		pages += max(inner.Pages, 1)
		if failure, ok := errors.AsType[*document.Failure](err); ok {
			r.warn("Skipped the attachment %s. %s", name, failure.Message)
			continue
		} else if err != nil {
			return err
		}
		r.add(document.Block{Text: name, Heading: 1})
		for _, b := range inner.Blocks {
			if b.Heading > 0 {
				b.Heading++
			}
			r.add(b)
		}
		for _, warning := range inner.Warnings {
			r.warn("In the attachment %s: %s", name, warning)
		}
		if err := r.checkText(); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) warnUnreadInPDF(name string) {
	r.warn("Skipped the attachment %s. If it should be found, save it from the PDF and upload it.", oneLine(clean(name)))
}

func (r *reader) readFileInPDF(file pdfium.Attachment) (Result, error) {
	inner := reader{order: r.order, engine: r.engine}
	inner.Request = Request{Filename: file.Name}
	inner.send = func(report) { r.send(report{Done: r.Pages, Total: r.Pages}) }
	src := io.NewSectionReader(bytes.NewReader(file.Data), 0, int64(len(file.Data)))
	format, err := detect(src, file.Name)
	if format == "pdf" { // its own attachments are only named, which ends a PDF that holds itself
		var deeper []pdfium.Attachment
		deeper, err = inner.readOwnPDF(src, 0)
		for _, file := range deeper {
			inner.warnUnreadInPDF(file.Name)
		}
	} else if err == nil {
		err = inner.read(format, src)
	}
	if err != nil {
		return inner.Result, err
	}
	warnings, err := Verdict(len(inner.Blocks) > 0, inner.Skipped, inner.Gaps)
	inner.Warnings = append(inner.Warnings, warnings...)
	return inner.Result, err
}
