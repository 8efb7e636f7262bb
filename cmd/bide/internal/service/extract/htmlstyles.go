package extract

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// An htmlStyle holds the properties that change what text says, or "" for those that are not set.
type htmlStyle struct {
	decoration, align, font, list, display string

	addsWords bool // before or after the element
}

type styleRule struct {
	selector cascadia.Sel
	htmlStyle
}

var styleComment = regexp.MustCompile(`(?s)/\*.*?\*/|<!--|-->|@(?:import|charset|namespace)[^;]*;`)

// parseStyleSheet leaves out rules that depend on the screen, the pointer or an element's place among its siblings.
func parseStyleSheet(sheet string) (rules []styleRule) {
	depth := 0
	for rule := range strings.SplitSeq(styleComment.ReplaceAllString(sheet, ""), "}") {
		depth += strings.Count(rule, "{")
		selectors, declarations, _ := strings.Cut(rule, "{")
		if declared := parseStyle(declarations); depth == 1 && declared != (htmlStyle{}) && len(selectors) <= maxSelectors {
			group, _ := cascadia.ParseGroupWithPseudoElements(selectors) // a browser drops a bad rule too
			for _, selector := range group {
				switch {
				case strings.ContainsAny(elementOf(selector), ":~"):
				case selector.PseudoElement() == "":
					rules = append(rules, styleRule{selector, declared})
				case declared.addsWords:
					rules = append(rules, styleRule{selector, htmlStyle{addsWords: true}})
				}
			}
		}
		depth = max(depth-1, 0)
	}
	return rules
}

// elementOf returns a selector without its ::before or the like.
func elementOf(selector cascadia.Sel) string {
	return strings.TrimSuffix(selector.String(), "::"+selector.PseudoElement())
}

// maxSelectors is the most bytes of them in one rule. It bounds the recursion of their parser.
const maxSelectors = 64 << 10

// A cascade finds the rules that apply to an element.
type cascade struct {
	rules     []styleRule      // the weakest first
	bySubject map[string][]int // by the tag, ".class" or "#id" that a selector ends in
}

var selectorSubject = regexp.MustCompile(`[.#]?[\pL\pN_-]*$`)

func newCascade(rules []styleRule) cascade {
	slices.SortStableFunc(rules, func(a, b styleRule) int {
		first, second := a.selector.Specificity(), b.selector.Specificity()
		return slices.Compare(first[:], second[:])
	})
	c := cascade{rules, map[string][]int{}}
	for i, rule := range rules {
		subject := selectorSubject.FindString(elementOf(rule.selector))
		c.bySubject[subject] = append(c.bySubject[subject], i)
	}
	return c
}

// quotedWords matches a string with a letter or a digit. An escape, which is mostly an icon, is neither.
var quotedWords = regexp.MustCompile(`^["'][^"'\\]*[\pL\pN]`)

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
		case "display":
			s.display = value
		case "content":
			s.addsWords = quotedWords.MatchString(value)
		}
	}
	return s
}

func (s htmlStyle) over(under htmlStyle) htmlStyle {
	return htmlStyle{
		cmp.Or(s.decoration, under.decoration), cmp.Or(s.align, under.align),
		cmp.Or(s.font, under.font), cmp.Or(s.list, under.list), cmp.Or(s.display, under.display),
		s.addsWords || under.addsWords,
	}
}

func (c cascade) styleOf(n *html.Node) (s htmlStyle) {
	if htmlHas(n, "hidden") {
		s.display = "none"
	}
	candidates := slices.Concat(c.bySubject[""], c.bySubject[n.Data], c.bySubject["#"+htmlAttr(n, "id")])
	for class := range strings.FieldsSeq(htmlAttr(n, "class")) {
		candidates = append(candidates, c.bySubject["."+class]...)
	}
	slices.Sort(candidates)
	for _, i := range candidates {
		if c.rules[i].selector.Match(n) {
			s = c.rules[i].over(s)
		}
	}
	return parseStyle(htmlAttr(n, "style")).over(s)
}

// apply returns style as an element in this style changes it.
func (s htmlStyle) apply(n *html.Node, style textStyle) textStyle {
	switch n.DataAtom {
	case atom.S, atom.Strike, atom.Del:
		s.decoration = cmp.Or(s.decoration, "line-through")
	case atom.Font:
		s.font = cmp.Or(s.font, htmlAttr(n, "face"))
	case atom.Span, atom.A, atom.B, atom.I, atom.Em, atom.Strong, atom.Small, atom.Sup, atom.Sub:
		// A hidden block is read, since it is mostly a tab or a section that a click unfolds.
		style.hidden = style.hidden || s.display == "none"
	}
	style.struck = style.struck || strings.Contains(s.decoration, "line-through")
	if n.DataAtom == atom.Sup || s.align == "super" {
		style.raised, style.lowered = true, false
	} else if n.DataAtom == atom.Sub || s.align == "sub" {
		style.raised, style.lowered = false, true
	}
	if s.font != "" {
		style.font, _, _ = strings.Cut(s.font, ",")
	}
	return style
}

var cssNumerals = map[string]string{
	"decimal": "1", "decimal-leading-zero": "01", "lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A",
	"upper-latin": "A", "lower-roman": "i", "upper-roman": "I", "none": "none",
}

// numerals returns how an ordered list writes 1, or "none".
func (s htmlStyle) numerals(list *html.Node) string {
	for word := range strings.FieldsSeq(s.list) {
		if first, ok := cssNumerals[word]; ok {
			return first
		}
	}
	return htmlAttr(list, "type")
}

// standsApart reports whether an element is a box of its own, and not a run of its parent's text.
func (s htmlStyle) standsApart(parent htmlStyle) bool {
	return slices.Contains([]string{"block", "flex", "grid", "list-item", "table", "table-row", "table-cell"}, s.display) ||
		strings.HasSuffix(parent.display, "flex") || strings.HasSuffix(parent.display, "grid")
}
