package extract

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// series reads a series of one of Office's charts, from the copy of its cells that the chart keeps, as
// "Sales: Norway 19.2; Peru 21.4".
func (w *officeWalker) series(n *node) {
	categories, values := cmp.Or(n.child("cat"), n.child("xVal")), cmp.Or(n.child("val"), n.child("yVal"))
	names, format := map[string]string{}, categories.first("formatCode").ownText()
	for point := range categories.all("pt") {
		names[point.attr("idx")] += storedValue(point.child("v").ownText(), format) + " "
	}
	for name := range n.child("tx").all("v") {
		w.write(name.ownText() + ": ")
	}
	var points []string
	format = values.first("formatCode").ownText()
	for point := range values.all("pt") {
		points = append(points, names[point.attr("idx")]+storedValue(point.child("v").ownText(), format))
	}
	w.write(strings.Join(points, "; "))
	w.endParagraph(0)
}

// chart reads the titles of an OpenDocument chart, and its table in the form that series gives.
func (w *openWalker) chart(n *node) {
	var rows [][]*node
	for row := range n.all("table-row") {
		rows = append(rows, slices.Collect(row.all("table-cell")))
	}
	format := ""
	if n.first("date-scale") != nil {
		format = "yyyy-mm-dd"
	}
	series := make([]string, len(at(rows, 0)))
	points := make([][]string, len(series))
	for i, cells := range rows {
		for c := 1; c < min(len(cells), len(series)); c++ {
			if text := cells[c].child("p").ownText(); i == 0 {
				series[c] = text
			} else if text != "NaN" {
				points[c] = append(points[c], storedValue(cells[0].child("p").ownText(), format)+" "+storedValue(text, ""))
			}
		}
	}
	w.floating(&node{children: slices.AppendSeq(slices.Collect(n.all("title")), n.all("subtitle"))})
	w.setAside(func() {
		for c, name := range series {
			if points[c] != nil {
				w.write(name + ": " + strings.Join(points[c], "; "))
				w.endParagraph(0)
			}
		}
	})
	if !w.inParagraph {
		w.addAsides()
	}
}

// formatLiterals are the parts of a number format that say nothing of what kind of number it shows.
var formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)

// storedValue spells a date or a percentage as one, and drops the noise with which Office stores 19.2 as
// 19.199999999999999.
func storedValue(text, format string) string {
	const digits = 15
	value, err := strconv.ParseFloat(text, 64)
	switch format = strings.ToLower(formatLiterals.ReplaceAllString(format, "")); {
	case err != nil:
	case strings.ContainsAny(format, "yd"), strings.Contains(format, "mmm"):
		if date, err := excelize.ExcelDateToTime(value, false); err == nil {
			return date.Format(time.DateOnly)
		}
	case strings.Contains(format, "%"):
		return strconv.FormatFloat(100*value, 'g', digits, 64) + "%"
	case len(text) > digits:
		return strconv.FormatFloat(value, 'g', digits, 64)
	}
	return text
}
