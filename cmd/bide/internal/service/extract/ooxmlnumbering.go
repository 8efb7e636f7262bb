package extract

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// wordNumbering works out the numbers that Word shows before paragraphs, which it does not store.
type wordNumbering map[string]*wordList

// A wordList is one use of a definition of a list. All uses of a definition count together.
type wordList struct {
	*listCounter
	levels   [listLevels]*node
	restarts map[int]int // by level, the number that this use begins with
}

func readNumbering(numbering *node, styles wordStyles) wordNumbering {
	definitions, definitionOf := map[string]*node{}, map[string]string{}
	for definition := range numbering.all("abstractNum") {
		definitions[definition.attr("abstractNumId")] = definition
	}
	for use := range numbering.all("num") {
		definitionOf[use.attr("numId")] = use.child("abstractNumId").attr("val")
	}
	lists, counters := wordNumbering{}, map[string]*listCounter{}
	for use := range numbering.all("num") {
		id := definitionOf[use.attr("numId")]
		if link := definitions[id].child("numStyleLink"); link != nil {
			id = definitionOf[styles[link.attr("val")].child("pPr", "numPr", "numId").attr("val")]
		}
		counters[id] = cmp.Or(counters[id], &listCounter{})
		list := &wordList{listCounter: counters[id], restarts: map[int]int{}}
		for level := range (&node{children: []*node{cmp.Or(definitions[id], &node{}), use}}).all("lvl") {
			list.levels[listLevel(level.number("ilvl"))] = level
		}
		for override := range use.all("lvlOverride") {
			if start := override.child("startOverride"); start != nil {
				list.restarts[listLevel(override.number("ilvl"))] = start.number("val")
			}
		}
		lists[use.attr("numId")] = list
	}
	return lists
}

// label counts a paragraph, and returns its number if it has one.
func (lists wordNumbering) label(paragraph *node, styles wordStyles) string {
	mark := paragraph.child("pPr", "rPr")
	hidden := isOn(mark.child("vanish")) && mark.child("specVanish") == nil // which only runs a heading into its text
	if hidden || mark.child("del") != nil || mark.child("moveFrom") != nil {
		return ""
	}
	style := paragraph.child("pPr", "pStyle").attr("val")
	list := lists[styles.setting(paragraph, style, "pPr", "numPr", "numId").attr("val")]
	if list == nil {
		return ""
	}
	if level := styles.setting(paragraph, style, "pPr", "numPr", "ilvl"); level != nil {
		return list.label(listLevel(level.number("val")))
	}
	for i, level := range list.levels {
		if style != "" && level.child("pStyle").attr("val") == style {
			return list.label(i)
		}
	}
	return list.label(0)
}

var (
	levelNumber = regexp.MustCompile(`%[1-9]`)

	wordNumerals = map[string]string{
		"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01",
	}
)

func (l *wordList) label(level int) string {
	if start, ok := l.restarts[level]; ok {
		l.restart(level, start)
		delete(l.restarts, level)
	}
	begun := l.begun
	l.next(level, func(i int) int { return l.levels[i].child("start").number("val") })
	for i := level + 1; i < listLevels; i++ {
		// A level may restart only after items of a given level, from 1, or never.
		if after := l.levels[i].child("lvlRestart"); after != nil && level >= after.number("val") {
			l.begun[i] = begun[i]
		}
	}

	own := l.levels[level]
	pattern := own.child("lvlText").attr("val")
	if own.child("numFmt").attr("val") == "bullet" {
		return bulletLabel(own.child("rPr", "rFonts").attr("ascii"), pattern)
	}
	return levelNumber.ReplaceAllStringFunc(pattern, func(mark string) string {
		i := int(mark[1] - '1')
		switch format := l.levels[i].child("numFmt").attr("val"); {
		case format == "none":
			return ""
		case isOn(own.child("isLgl")) && format != "decimalZero": // legal numbering is in digits
			return strconv.Itoa(l.values[i])
		default:
			return numeral(l.values[i], wordNumerals[format])
		}
	})
}

var drawingNumerals = map[string]string{"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}

// drawingLabel is label for a paragraph of a slide or a shape, which counts with the others in its shape.
func drawingLabel(paragraph *node, counter *listCounter) string {
	settings := paragraph.child("pPr")
	level, auto := listLevel(settings.number("lvl")), settings.child("buAutoNum")
	switch {
	case paragraph.child("r") == nil: // shows no number, and does not break the count
		return ""
	case auto == nil:
		clear(counter.begun[level:])
		return bulletLabel(settings.child("buFont").attr("typeface"), settings.child("buChar").attr("char"))
	}
	above := counter.begun
	counter.next(level, func(int) int { return cmp.Or(auto.number("startAt"), 1) })
	copy(counter.begun[:level], above[:])

	kind := auto.attr("type") // such as "alphaLcParenR"
	number := numeral(counter.values[level], drawingNumerals[kind[:min(len(kind), len("alphaLc"))]])
	switch {
	case strings.HasSuffix(kind, "ParenBoth"):
		return "(" + number + ")"
	case strings.HasSuffix(kind, "ParenR"):
		return number + ")"
	case strings.HasSuffix(kind, "Period"):
		return number + "."
	}
	return number
}
