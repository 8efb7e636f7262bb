package extract

import (
	"fmt"
	"strconv"
	"strings"
)

// listLevels is as deep as any format numbers its lists.
const listLevels = 10

// A listCounter counts the items of a list, at each level from 0.
type listCounter struct {
	values [listLevels]int
	begun  [listLevels]bool
}

// next counts an item. Deeper levels begin again, and a level that has not begun takes its start.
func (c *listCounter) next(level int, start func(level int) int) {
	if c.begun[level] {
		c.values[level]++
	}
	for i := range level + 1 {
		if !c.begun[i] {
			c.values[i], c.begun[i] = start(i), true
		}
	}
	clear(c.begun[level+1:])
}

// restart makes n the number of the next item at a level.
func (c *listCounter) restart(level, n int) { c.values[level], c.begun[level] = n-1, true }

func listLevel(n int) int { return min(max(n, 0), listLevels-1) }

// numeral writes n in the manner of first, which is how that manner writes 1: "a", "A", "i", "I" or "01".
// Any other manner gives plain digits.
func numeral(n int, first string) string {
	const largestRoman, alphabet = 3999, 26
	switch {
	case n < 1 || n > largestRoman:
	case first == "01":
		return fmt.Sprintf("%02d", n)
	case first == "a", first == "A": // after z come aa and bb, as in Office
		return strings.Repeat(string(rune(int(first[0])+(n-1)%alphabet)), 1+(n-1)/alphabet)
	case first == "i":
		return strings.ToLower(roman(n))
	case first == "I":
		return roman(n)
	}
	return strconv.Itoa(n)
}

func roman(n int) string {
	var text strings.Builder
	letters := strings.Fields("M CM D CD C XC L XL X IX V IV I")
	for i, value := range []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		text.WriteString(strings.Repeat(letters[i], n/value))
		n %= value
	}
	return text.String()
}

// bulletLabel returns a bullet only if it says something, as the ticks and boxes of a checklist do.
func bulletLabel(font, bullet string) string {
	if symbols := symbolFontNamed(font); symbols != nil {
		bullet, _ = symbols.decode(bullet)
	}
	if strings.ContainsAny(bullet, "☐☑☒✓✔✗✘") {
		return bullet
	}
	return ""
}
