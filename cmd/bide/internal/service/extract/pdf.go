package extract

import (
	"bytes"
	"errors"
	"io"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// A pdfFile is an open PDF.
type pdfFile struct {
	lib     pdfium.Pdfium
	doc     references.FPDF_DOCUMENT
	pages   int
	hasForm bool
}

// A pdfPage is one page of an open PDF.
type pdfPage struct {
	pdfFile
	ref requests.Page
}

func (r *reader) readPDF(src source) error {
	if cutOff(src) {
		return corrupt("pdf", "its end is missing")
	}
	r.send(report{Loading: true})
	if err := r.engine.load(r.order); err != nil {
		return err
	}
	r.send(report{})
	lib, err := r.engine.instance()
	if err != nil {
		return err
	}
	defer lib.Close()

	file, err := openPDF(lib, src)
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return errEncrypted
	} else if err != nil {
		return corrupt("pdf", "its structure cannot be read")
	}
	if err := r.setPages(file.pages); err != nil {
		return err
	}
	return r.readPDFPages(file)
}

// cutOff reports whether a PDF stops before its trailer. PDFium would often open such a file and
// say nothing of the text that is gone.
func cutOff(src source) bool {
	const padding = 64 << 10 // some programs append junk
	tail := readEnd(src, padding)
	end := max(bytes.LastIndex(tail, []byte("%%EOF")), bytes.LastIndex(tail, []byte("startxref")))
	return end < 0 || bytes.Contains(tail[end:], []byte(" 0 obj"))
}

func openPDF(lib pdfium.Pdfium, src source) (pdfFile, error) {
	opened, err := lib.OpenDocument(&requests.OpenDocument{
		FileReader: io.NewSectionReader(src, 0, src.Size()), FileReaderSize: src.Size(),
	})
	if err != nil {
		return pdfFile{}, err
	}
	count, err := lib.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return pdfFile{}, err
	}
	form, err := lib.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: opened.Document})
	if err != nil {
		return pdfFile{}, err
	}
	return pdfFile{lib, opened.Document, count.PageCount, form.FormType != enums.FPDF_FORMTYPE_NONE}, nil
}

func (r *reader) readPDFPages(file pdfFile) error {
	var damaged []int
	start := time.Now()
	for r.page = max(r.FirstPage, 1); r.page <= r.Pages && r.NextPage == 0; r.page++ {
		index := requests.PageByIndex{Document: file.doc, Index: r.page - 1}
		err := r.readPDFPage(pdfPage{file, requests.Page{ByIndex: &index}})
		if errors.Is(err, pdferrors.ErrPage) {
			damaged = append(damaged, r.page)
		} else if err != nil {
			return err
		}
		r.pageDone()
		if r.Budget > 0 && time.Since(start) >= r.Budget && r.page < r.Pages {
			r.NextPage = r.page + 1
		}
	}
	if len(damaged) == r.Pages {
		return corrupt("pdf", "none of its pages can be read")
	} else if len(damaged) > 0 {
		r.warn("Skipped %s, which the PDF holds in damaged form. Download or save it again.", pageList(damaged))
	}
	return nil
}

func (r *reader) readPDFPage(page pdfPage) error {
	lines, err := page.lines()
	if err != nil {
		return err
	}
	fields, err := page.filledFields()
	if err != nil {
		return err
	}
	comments, err := page.comments()
	if err != nil {
		return err
	}
	typed, garbled := legibility(lines)
	scan := true
	if !garbled {
		r.addAll(paragraphs(lines))
		if scan, err = page.isScan(typed); err != nil {
			return err
		}
	}
	if scan {
		if err := r.readScan(page); err != nil {
			return err
		}
	}
	r.addAll(fields)
	r.addAll(comments)
	return r.checkText()
}

func (r *reader) readScan(page pdfPage) error {
	if !hasOCR() {
		r.Skipped = append(r.Skipped, r.page)
		return nil
	}
	picture, err := page.render()
	if err != nil {
		return err
	}
	return r.recognize(picture, func(recognized ocrPage) error {
		r.addRecognized(recognized)
		return nil
	})
}
