package extract

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// maxRecalculated is the largest workbook that LibreOffice is asked to work out, so that it ends well
// within the limits of time and memory.
const maxRecalculated = 8 << 20

// formulaErrors are the results that may only mean that LibreOffice lacks a function or a linked file.
var formulaErrors = []string{"#CALC!", "#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!"}

// A workbookReader takes values from excelize, which formats them, and the rest from the archive.
type workbookReader struct {
	*reader
	archive *archive
	book    *excelize.File
	survey  *cellSurvey

	recalculated func() *excelize.File // nil if it cannot be had
}

// readXLSX reads each sheet as a page, headed by its name, with values as the sheet shows them.
func (r *reader) readXLSX(a *archive) error {
	const main = "xl/workbook.xml"
	root, err := a.xml(main)
	if err != nil {
		return err
	}
	links, err := a.relations(main)
	if err != nil {
		return err
	}
	sheets := slices.Collect(root.child("workbook", "sheets").all("sheet"))
	if err := r.setPages(len(sheets)); err != nil {
		return err
	}
	w := workbookReader{reader: r, archive: a}
	if w.survey, err = newCellSurvey(a, root.child("workbook"), links); err != nil {
		return err
	}
	if err := checkWorkbook(a, links); err != nil {
		return err
	}
	if w.book, err = w.open(a.src); err != nil {
		return corrupt("xlsx", "its structure cannot be read")
	}
	defer w.book.Close()
	w.recalculated = sync.OnceValue(w.recalculate)
	return w.sheets(sheets, targetsByID(links))
}

func (w *workbookReader) open(src source) (*excelize.File, error) {
	return excelize.OpenReader(io.NewSectionReader(src, 0, src.Size()), excelize.Options{
		UnzipSizeLimit:    w.Limits.Unpacked,
		UnzipXMLSizeLimit: w.Limits.Unpacked, // no temporary files
		ShortDatePattern:  "yyyy-mm-dd",      // for dates left to the reader's locale
	})
}

// checkWorkbook holds to the limits the parts that only excelize parses.
func checkWorkbook(a *archive, links []relation) error {
	surveyed := map[string]bool{}
	for _, link := range links {
		surveyed[strings.ToLower(link.target)] = link.kind == "worksheet" || link.kind == "sharedStrings"
	}
	for name := range a.parts {
		if !strings.HasSuffix(name, ".xml") || !strings.HasPrefix(name, "xl/") {
			continue
		}
		part, err := a.open(name, a.unpacked)
		if err != nil {
			return err
		}
		if !surveyed[name] {
			err = a.scan(part, func(xml.Token) {})
		}
		part.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *workbookReader) sheets(sheets []*node, parts map[string]string) (err error) {
	var hidden []string
	for i, sheet := range sheets {
		w.page = i + 1
		name := sheet.attr("name")
		if state := sheet.attr("state"); state == "hidden" || state == "veryHidden" {
			hidden = append(hidden, name)
			continue
		}
		blocks := w.capture(func() { err = w.sheet(name, parts[sheet.attr("id")]) })
		if err != nil {
			return err
		}
		w.addSheet(name, blocks)
		w.pageDone()
	}
	w.warnHidden("sheets", hidden)
	return nil
}

func (w *workbookReader) sheet(name, part string) error {
	odd, margins, err := w.survey.sheet(w.archive, part)
	if err != nil {
		return err
	}
	if err := w.rows(name, odd); err != nil {
		return err
	}
	for _, text := range slices.Compact(margins) {
		w.add(document.Block{Text: text})
	}
	return w.floating(name, part)
}

func (w *workbookReader) rows(sheet string, odd map[int][]oddCell) error {
	rows, err := w.book.Rows(sheet)
	if err != nil {
		return corrupt("xlsx", "a sheet is missing")
	}
	defer rows.Close()
	t := table{r: w.reader}
	for row := 1; rows.Next(); row++ {
		cells, err := rows.Columns()
		if err != nil {
			return corrupt("xlsx", "a row cannot be read")
		}
		for _, c := range odd[row] {
			if c.column > len(cells) {
				continue // a style on nothing
			}
			value := cmp.Or(c.number, cells[c.column-1])
			if c.unsaved {
				value = w.calculate(sheet, c.column, row)
			}
			cells[c.column-1] = w.cellText(c, value)
		}
		t.addRow(cells)
		if err := w.checkText(); err != nil {
			return err
		}
	}
	t.end()
	if rows.Error() != nil {
		return corrupt("xlsx", "a row cannot be read")
	}
	return nil
}

// recalculate returns the workbook as LibreOffice saves it, with every result. Excelize can calculate too,
// but finds its functions by reflection. The linker then keeps every method of every type: 15 MB.
func (w *workbookReader) recalculate() (book *excelize.File) {
	if w.archive.src.Size() <= maxRecalculated {
		_ = w.convert(w.archive.src, "xlsx", "xlsx", func(saved source) (err error) { // calculate warns
			book, err = w.open(saved)
			return err
		})
	}
	return book
}

// calculate returns the result of a cell's formula or, failing that, the formula.
func (w *workbookReader) calculate(sheet string, column, row int) string {
	cell, _ := excelize.CoordinatesToCellName(column, row) // a bad name has no formula
	if book := w.recalculated(); book != nil {
		if result, err := book.GetCellValue(sheet, cell); err == nil && !slices.Contains(formulaErrors, result) {
			return result
		}
	}
	w.warnFormulas()
	formula, _ := w.book.GetCellFormula(sheet, cell)
	return "=" + strings.TrimPrefix(formula, "=")
}

// floating reads what lies over a sheet's cells: comments, text boxes, charts and boxes to tick.
func (w *workbookReader) floating(sheet, part string) error {
	links, err := w.archive.relations(part)
	if err != nil {
		return err
	}
	for _, link := range links {
		switch link.kind {
		case "comments":
			if err := w.comments(link.target); err != nil {
				return err
			}
		case "drawing":
			if err := w.drawing(link.target); err != nil {
				return err
			}
		case "vmlDrawing":
			// Asking excelize for controls loads the whole sheet, and most such parts only place comments.
			markup, _ := w.archive.bytes(link.target)
			if bytes.Contains(markup, []byte(`"Checkbox"`)) || bytes.Contains(markup, []byte(`"Radio"`)) {
				w.controls(sheet)
			}
		case "oleObject", "package", "control":
			w.warnObjects()
		case "image":
			w.warnPictures()
		}
	}
	if w.archive.has("xl/richData/richValueRel.xml") { // placed in cells
		w.warnPictures()
	}
	return nil
}

func (w *workbookReader) comments(part string) error {
	root, err := w.archive.xml(part)
	for comment := range root.all("comment") {
		text := comment.child("text")
		w.add(document.Block{Text: text.child("t").ownText() + w.cellText(oddCell{runs: text}, "")})
	}
	return err
}

func (w *workbookReader) drawing(part string) error {
	root, err := w.archive.xml(part)
	if err != nil {
		return err
	}
	links, err := w.archive.relations(part)
	if err != nil {
		return err
	}
	walker := officeWalker{reader: w.reader, level: bodyText}
	walker.walk(root)
	return walker.figures(w.archive, links)
}

func (w *workbookReader) controls(sheet string) {
	controls, err := w.book.GetFormControls(sheet)
	if err != nil {
		w.warnObjects()
	}
	for _, c := range controls {
		if c.Type == excelize.FormControlCheckBox || c.Type == excelize.FormControlOptionButton {
			w.write(checkbox(c.Checked) + " " + c.Text)
			for _, run := range c.Paragraph {
				w.write(run.Text)
			}
			w.endParagraph(0)
		}
	}
}

// addSheet adds nothing for a blank sheet, so that a blank workbook counts as empty.
func (r *reader) addSheet(name string, rows []document.Block) {
	if len(rows) > 0 {
		r.add(document.Block{Text: name, Heading: 1})
		r.addAll(rows)
	}
}
