package extract

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// styleRules are the declarations of a page's plainest rules, by selector: "p", ".note" or "p.note".
// Editors that export HTML write no others. Rules that depend on the screen or the context are left out.
type styleRules map[string]htmlStyle

// An htmlStyle holds the properties that change what text says, or "" for those that are not set.
type htmlStyle struct {
	decoration, align, font, list string
}

var styleComment = regexp.MustCompile(`(?s)/\*.*?\*/|<!--|-->|@(?:import|charset|namespace)[^;]*;`)

func (rules styleRules) add(sheet string) {
	depth := 0
	for rule := range strings.SplitSeq(styleComment.ReplaceAllString(sheet, ""), "}") {
		depth += strings.Count(rule, "{")
		if selectors, declarations, ok := strings.Cut(rule, "{"); ok && depth == 1 {
			declared := parseStyle(declarations)
			for selector := range strings.SplitSeq(selectors, ",") {
				selector = strings.TrimSpace(selector)
				rules[selector] = declared.over(rules[selector])
			}
		}
		depth = max(depth-1, 0)
	}
}

func parseStyle(declarations string) (s htmlStyle) {
	for declaration := range strings.SplitSeq(strings.ToLower(declarations), ";") {
		property, value, _ := strings.Cut(declaration, ":")
		switch value = strings.TrimSpace(strings.TrimSuffix(value, "!important")); strings.TrimSpace(property) {
		case "text-decoration", "text-decoration-line":
			s.decoration = value
		case "vertical-align":
			s.align = value
		case "font-family":
			s.font = value
		case "list-style", "list-style-type":
			s.list = value
		}
	}
	return s
}

func (s htmlStyle) over(under htmlStyle) htmlStyle {
	return htmlStyle{
		cmp.Or(s.decoration, under.decoration), cmp.Or(s.align, under.align),
		cmp.Or(s.font, under.font), cmp.Or(s.list, under.list),
	}
}

func (rules styleRules) styleOf(n *html.Node) htmlStyle {
	s := rules[n.Data]
	for class := range strings.FieldsSeq(htmlAttr(n, "class")) {
		s = rules[n.Data+"."+class].over(rules["."+class].over(s))
	}
	return parseStyle(htmlAttr(n, "style")).over(s)
}

// look returns l as an element changes it.
func (rules styleRules) look(n *html.Node, l look) look {
	s := rules.styleOf(n)
	switch n.DataAtom {
	case atom.S, atom.Strike, atom.Del:
		s.decoration = cmp.Or(s.decoration, "line-through")
	case atom.Font:
		s.font = cmp.Or(s.font, htmlAttr(n, "face"))
	}
	l.struck = l.struck || strings.Contains(s.decoration, "line-through")
	if n.DataAtom == atom.Sup || s.align == "super" {
		l.raised, l.lowered = true, false
	} else if n.DataAtom == atom.Sub || s.align == "sub" {
		l.raised, l.lowered = false, true
	}
	if s.font != "" {
		l.font, _, _ = strings.Cut(s.font, ",")
	}
	return l
}

var cssNumerals = map[string]string{
	"decimal": "1", "decimal-leading-zero": "01", "lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A",
	"upper-latin": "A", "lower-roman": "i", "upper-roman": "I",
}

// numerals returns how an ordered list writes 1.
func (rules styleRules) numerals(list *html.Node) string {
	for word := range strings.FieldsSeq(rules.styleOf(list).list) {
		if first, ok := cssNumerals[word]; ok {
			return first
		}
	}
	return htmlAttr(list, "type")
}
