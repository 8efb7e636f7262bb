package extract

import (
	"iter"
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
		text, separator = text[len(m[0]):], m[1]
	}
	t := table{r: r}
	for cells := range records(text, separator) {
		t.addRow(cells)
		if err := r.checkText(); err != nil {
			return err
		}
	}
	t.end()
	return nil
}

// records yields the rows of a file. Package csv would take a cell that only begins with a quotation, as
// in `"Old Faithful" churn`, for one that runs on over the rows below.
func records(text, separator string) iter.Seq[[]string] {
	ends := separator + "\n"
	return func(yield func([]string) bool) {
		var cells []string
		for rest := text; rest != "" || cells != nil; {
			cell, after, ok := quotedCell(strings.TrimLeft(rest, " "), ends)
			if !ok {
				cell, after = rest, ""
				if i := strings.IndexAny(rest, ends); i >= 0 {
					cell, after = rest[:i], rest[i:]
				}
			}
			cells, rest = append(cells, cell), after[min(len(after), 1):]
			if !strings.HasPrefix(after, separator) {
				if !yield(cells) {
					return
				}
				cells = nil
			}
		}
	}
}

// quotedCell cuts off the start of text if that is a whole cell in quotation marks.
func quotedCell(text, ends string) (cell, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		return "", "", false
	}
	inner := false // in a quotation whose marks the writer did not double
	for i := 1; ; i++ {
		next := strings.IndexByte(text[i:], '"')
		if next < 0 {
			return "", "", false
		}
		i += next
		rest = strings.TrimLeft(text[i+1:], " ")
		switch {
		case inner:
			inner = false
		case strings.HasPrefix(text[i+1:], `"`):
			i++
		case rest == "" || strings.Contains(ends, rest[:1]):
			return strings.ReplaceAll(text[1:i], `""`, `"`), rest, true
		case text[i-1] == ' ' && text[i+1] != ' ':
			inner = true
		default:
			return "", "", false
		}
	}
}

// likeliestSeparator returns the one that cuts the most of the first rows into equally many cells.
// The comma loses ties, since it also turns up in numbers and prose.
func likeliestSeparator(text string) string {
	best, bestRows := ",", 0
	for _, separator := range []string{"\t", ";", "|", ","} {
		rowsOfWidth := map[int]int{}
		for cells := range records(text[:min(len(text), 64<<10)], separator) {
			if rowsOfWidth[len(cells)]++; len(cells) > 1 && rowsOfWidth[len(cells)] > bestRows {
				best, bestRows = separator, rowsOfWidth[len(cells)]
			}
		}
	}
	return best
}
