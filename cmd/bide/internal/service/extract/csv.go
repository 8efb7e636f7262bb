package extract

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"strings"
)

// separatorLine is how a file may name its separator to Excel.
var separatorLine = regexp.MustCompile(`^"?sep=([,;|\t])"?\n`)

func (r *reader) readCSV(src source) error {
	text, err := r.loadText(src)
	if err != nil {
		return err
	}
	separator := likeliestSeparator(text)
	if m := separatorLine.FindStringSubmatch(text); m != nil {
		text, separator = text[len(m[0]):], rune(m[1][0])
	}
	t := table{r: r}
	for records := newCSVReader(text, separator); ; {
		cells, err := records.Read()
		if errors.Is(err, io.EOF) {
			t.end()
			return nil
		} else if err != nil {
			return corrupt("csv", err)
		}
		t.addRow(cells)
		if err := r.checkText(); err != nil {
			return err
		}
	}
}

func newCSVReader(text string, separator rune) *csv.Reader {
	records := csv.NewReader(strings.NewReader(text))
	records.Comma, records.FieldsPerRecord, records.LazyQuotes = separator, -1, true
	records.TrimLeadingSpace = separator != '\t'
	return records
}

// likeliestSeparator returns the one that cuts the most of the first rows into equally many cells.
// The comma loses ties, since it also turns up in numbers and prose.
func likeliestSeparator(text string) rune {
	best, bestRows := ',', 0
	for _, separator := range "\t;|," {
		rowsOfWidth := map[int]int{}
		records := newCSVReader(text[:min(len(text), 64<<10)], separator)
		for cells, err := records.Read(); err == nil; cells, err = records.Read() {
			if rowsOfWidth[len(cells)]++; len(cells) > 1 && rowsOfWidth[len(cells)] > bestRows {
				best, bestRows = separator, rowsOfWidth[len(cells)]
			}
		}
	}
	return best
}
