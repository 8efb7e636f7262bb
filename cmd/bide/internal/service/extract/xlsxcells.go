package extract

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A cellSurvey finds the cells that show something other than the value that excelize gives.
type cellSurvey struct {
	formats     []oddCell     // what is odd about all cells of a style, by its index
	richStrings map[int]*node // the shared strings that are made of runs, by index
	stale       bool          // the workbook asks to be calculated, so a result of 0 is a placeholder
}

// An oddCell is such a cell.
type oddCell struct {
	column    int // from 1
	textStyle textStyle
	runs      *node  // its text, if that is made of runs
	unsaved   bool   // it has a formula with no result
	plain     bool   // its format is one that would give another number
	number    string // as stored, if so
}

func newCellSurvey(a *archive, workbook *node, links []relation) (*cellSurvey, error) {
	recalculate := workbook.child("calcPr").attr("fullCalcOnLoad")
	s := &cellSurvey{richStrings: map[int]*node{}, stale: recalculate == "1" || recalculate == "true"}
	styles, err := a.linked(links, "styles")
	if err != nil {
		return nil, err
	}
	styleSheet := (&node{children: styles}).first("styleSheet")
	fonts := slices.Collect(styleSheet.child("fonts").all("font"))
	plain := map[string]bool{}
	for format := range styleSheet.child("numFmts").all("numFmt") {
		plain[format.attr("numFmtId")] = misleads(format.attr("formatCode"))
	}
	for format := range styleSheet.child("cellXfs").all("xf") {
		s.formats = append(s.formats,
			oddCell{textStyle: cellStyle(at(fonts, format.number("fontId"))), plain: plain[format.attr("numFmtId")]})
	}
	i := slices.IndexFunc(links, func(l relation) bool { return l.kind == "sharedStrings" })
	if i < 0 {
		return s, nil
	}
	index := 0
	return s, a.stream(links[i].target, []string{"si"}, func(text *node) {
		if text.child("r") != nil {
			s.richStrings[index] = text
		}
		index++
	})
}

var formatCondition = regexp.MustCompile(`\[[<>=]`)

// misleads reports whether a number format has conditions, which excelize ignores, or tells a negative number
// by its colour alone.
func misleads(format string) bool {
	return formatCondition.MatchString(format) || looksPositive(at(strings.Split(format, ";"), 1))
}

func looksPositive(number string) bool {
	return strings.ContainsAny(number, "0123456789#") && !strings.ContainsAny(number, "-−(▲△")
}

func cellStyle(font *node) textStyle {
	style := officeStyle(func(name string) *node { return font.child(name) })
	if symbolFontNamed(style.font) == nil {
		style.font = ""
	}
	return style
}

// at returns an element, or the zero value if there is no such index.
func at[T any](all []T, i int) (element T) {
	if i >= 0 && i < len(all) {
		return all[i]
	}
	return element
}

// marginCodes set the place and font of a sheet's header or footer, or stand for a page's number.
var marginCodes = regexp.MustCompile(`&(?:"[^"]*"|\d+|K[0-9A-Fa-f+-]{6}|[A-Z])`)

// sheet returns a sheet's odd cells by row from 1, and its headers and footers. It also finds the faults
// that excelize would take for the end of the sheet.
func (s *cellSurvey) sheet(a *archive, part string) (odd map[int][]oddCell, margins []string, err error) {
	odd = map[int][]oddCell{}
	row := 0
	err = a.stream(part, []string{"row", "headerFooter"}, func(n *node) {
		if n.name == "headerFooter" {
			for _, margin := range n.children {
				text := marginCodes.ReplaceAllString(strings.ReplaceAll(margin.ownText(), "&&", "& "), " ")
				margins = append(margins, text)
			}
			return
		}
		row = max(row+1, n.number("r"))
		column := 0
		for cell := range n.all("c") {
			column++
			if named, _, err := excelize.CellNameToCoordinates(cell.attr("r")); err == nil {
				column = named
			}
			if c := s.cell(cell); c != (oddCell{}) && column <= excelize.MaxColumns {
				c.column = column
				odd[row] = append(odd[row], c)
			}
		}
	})
	return odd, margins, err
}

func (s *cellSurvey) cell(n *node) oddCell {
	c, value := at(s.formats, n.number("s")), n.child("v")
	if c.plain && cmp.Or(n.attr("t"), "n") == "n" {
		c.number = storedValue(value.ownText(), "")
	}
	switch text := value.ownText(); {
	case n.child("f") != nil:
		emptyText := value != nil && n.attr("t") == "str"
		c.unsaved = text == "" && !emptyText || text == "0" && s.stale
	case n.attr("t") == "s":
		index, _ := strconv.Atoi(text)
		c.runs = s.richStrings[index]
	case n.child("is", "r") != nil:
		c.runs = n.child("is")
	}
	return c
}

// cellText returns what an odd cell shows, given its value.
func (r *reader) cellText(c oddCell, value string) string {
	blocks := r.capture(func() {
		if c.runs == nil {
			r.writeAs(c.textStyle, value)
		}
		for run := range c.runs.all("r") {
			style := c.textStyle
			if own := run.child("rPr"); own != nil {
				style = cellStyle(own)
			}
			r.writeAs(style, strings.ReplaceAll(run.child("t").ownText(), "_x000D_", ""))
		}
	})
	return at(blocks, 0).Text
}
