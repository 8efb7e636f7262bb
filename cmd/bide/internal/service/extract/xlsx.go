package extract

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// readXLSX reads each sheet as a page, headed by its name, with values as the sheet shows them.
func (r *reader) readXLSX(a *archive) error {
	if err := checkWorkbook(a); err != nil {
		return err
	}
	book, err := excelize.OpenReader(io.NewSectionReader(a.src, 0, a.src.Size()), excelize.Options{
		UnzipSizeLimit:    r.Limits.Unpacked,
		UnzipXMLSizeLimit: r.Limits.Unpacked, // no temporary files
		ShortDatePattern:  "yyyy-mm-dd",      // for dates left to the reader's locale
	})
	if err != nil {
		return corrupt("xlsx", "its structure cannot be read")
	}
	defer book.Close()
	sheets := book.GetSheetList()
	if err := r.setPages(len(sheets)); err != nil {
		return err
	}
	for i, name := range sheets {
		r.page = i + 1
		rows := r.capture(func() { err = r.readSheet(book, name) })
		if err != nil {
			return err
		}
		r.addSheet(name, rows)
		r.pageDone()
	}
	return nil
}

// checkWorkbook finds the faults that excelize would take for the end of a sheet.
func checkWorkbook(a *archive) error {
	for name := range a.parts {
		if !strings.HasSuffix(name, ".xml") || !strings.HasPrefix(name, "xl/") {
			continue
		}
		part, err := a.open(name, a.unpacked) // a sheet is never held as a tree, so it may be most of the file
		if err != nil {
			return err
		}
		err = a.scan(part, func(xml.Token) {})
		part.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readSheet(book *excelize.File, name string) error {
	rows, err := book.Rows(name)
	if err != nil {
		return corrupt("xlsx", "a sheet is missing")
	}
	defer rows.Close()
	t := table{r: r}
	for rows.Next() {
		cells, err := rows.Columns()
		if err != nil {
			return corrupt("xlsx", "a row cannot be read")
		}
		t.addRow(cells)
		if err := r.checkText(); err != nil {
			return err
		}
	}
	t.end()
	if rows.Error() != nil {
		return corrupt("xlsx", "a row cannot be read")
	}
	comments, _ := book.GetComments(name) // the cells are worth having without them
	for _, comment := range comments {
		r.write(comment.Text)
		for _, run := range comment.Paragraph {
			r.write(run.Text)
		}
		r.endParagraph(0)
	}
	return nil
}

// addSheet adds nothing for a blank sheet, so that a blank workbook counts as empty.
func (r *reader) addSheet(name string, rows []document.Block) {
	if len(rows) > 0 {
		r.add(document.Block{Text: name, Heading: 1})
		r.addAll(rows)
	}
}
