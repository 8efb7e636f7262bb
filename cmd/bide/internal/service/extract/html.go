package extract

import (
	"cmp"
	"encoding/xml"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func (r *reader) readHTML(src source) error {
	data, err := r.load(src)
	if err != nil {
		return err
	}
	text, err := decodeHTML(data)
	if err != nil {
		return err
	}
	return r.addHTML(text, nil)
}

var declaredEncoding = regexp.MustCompile(`(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)`)

// decodeHTML also accepts the encoding that a page declares. Unicode comes first, because editors
// that convert a page leave its declaration as it was.
func decodeHTML(data []byte) (string, error) {
	text, unknown := decode(data)
	if unknown == nil {
		return text, nil
	}
	if m := declaredEncoding.FindSubmatch(data); m != nil {
		if encoding, name := charset.Lookup(string(m[1])); encoding != nil && !strings.HasPrefix(name, "utf-") {
			if data, err := encoding.NewDecoder().Bytes(data); err == nil {
				return decode(data)
			}
		}
	}
	return "", unknown
}

// selfClosed matches the empty elements of XHTML that in HTML would open and swallow the page. The slash of
// an unquoted value, as in <a href=/docs/>, closes nothing.
var selfClosed = regexp.MustCompile(`<(title|script|style|textarea|iframe|a|div|span|nav|s|del|sup|sub|h[1-6])` +
	`(\s[^<>]*["'])?\s*/>`)

// addHTML reads a page, to which the given rules apply as well as its own.
func (r *reader) addHTML(text string, rules []styleRule) error {
	text = selfClosed.ReplaceAllString(text, "<$1></$1>")
	root, err := html.ParseWithOptions(strings.NewReader(text), html.ParseOptionEnableScripting(false))
	if err != nil {
		return errTooDeep // any text is valid HTML, so this is the parser's only complaint
	}
	for n := range root.Descendants() {
		if n.DataAtom == atom.Style && n.FirstChild != nil {
			rules = append(rules, parseStyleSheet(n.FirstChild.Data)...)
		}
	}
	w := htmlWalker{reader: r, cascade: newCascade(rules), counters: strings.Contains(text, "counter-increment")}
	w.walk(root)
	r.endParagraph(0)
	return nil
}

type htmlWalker struct {
	*reader
	cascade  cascade
	counters bool // the page's styles draw lists' numbers themselves

	css       htmlStyle // of the element being read
	textStyle textStyle
	pre       bool   // line breaks count
	label     string // the number of a list's item, for its first text
}

func (w *htmlWalker) walk(parent *html.Node) {
	for n := range parent.ChildNodes() {
		w.read(n)
	}
}

func (w *htmlWalker) read(n *html.Node) {
	switch {
	case n.Type == html.TextNode && w.pre:
		w.show(n.Data)
	case n.Type == html.TextNode:
		w.show(oneLine(n.Data))
	case n.Type == html.ElementNode:
		w.within(n, w.element)
	}
}

func (w *htmlWalker) show(text string) {
	if strings.TrimSpace(text) != "" {
		w.writeLabel()
	}
	w.writeAs(w.textStyle, text)
}

func (w *htmlWalker) writeLabel() {
	w.write(w.label)
	w.label = ""
}

// within reads an element in the style that it gives its text.
func (w *htmlWalker) within(n *html.Node, read func(*html.Node)) {
	css, style, pre := w.css, w.textStyle, w.pre
	w.css = w.cascade.styleOf(n)
	if w.css.addsWords {
		w.warn("Skipped words that the page's styles add. If they matter, print the page to a PDF and upload that.")
	}
	w.textStyle, w.pre = w.css.apply(n, style), pre || n.DataAtom == atom.Pre
	if w.css.standsApart(css) || n.Namespace == "svg" && n.Data == "text" {
		w.write(" ")
		defer w.write(" ")
	}
	read(n)
	w.css, w.textStyle, w.pre = css, style, pre
}

func (w *htmlWalker) element(n *html.Node) {
	// KaTeX draws each equation again, after its MathML, as loose characters.
	if htmlAttr(n, "class") == "katex-html" || isMenu(n) {
		return
	}
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Noembed, atom.Noframes, atom.Rp, atom.Rt, atom.Datalist:
	case atom.Br:
		w.write("\n")
	case atom.Img, atom.Image, atom.Iframe, atom.Embed, atom.Object:
		w.embedding(n)
	case atom.Input, atom.Select:
		w.show(" " + htmlAnswer(n) + " ")
	case atom.Math:
		w.writeLabel()
		w.writeMath(asXML(n))
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.endParagraph(0)
		for _, b := range w.capture(func() { w.walk(n) }) {
			w.write(b.Text + " ")
		}
		w.endParagraph(int(n.Data[1] - '0'))
	case atom.Table:
		w.endParagraph(0)
		t := table{r: w.reader}
		w.rows(n, &t)
		t.end()
	case atom.Ol:
		w.endParagraph(0)
		w.orderedList(n)
		w.endParagraph(0)
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Center, atom.Dd, atom.Details,
		atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form,
		atom.Header, atom.Hr, atom.Legend, atom.Li, atom.Main, atom.Nav, atom.P, atom.Pre, atom.Section,
		atom.Summary, atom.Textarea, atom.Title, atom.Ul:
		w.endParagraph(0)
		w.walk(n)
		w.endParagraph(0)
	case atom.Button, atom.Label, atom.Svg:
		w.write(" ")
		w.walk(n)
		w.write(" ")
	default:
		w.walk(n)
	}
}

// isMenu reports whether n is navigation that is mostly links. A <nav> that was never closed holds the whole page.
func isMenu(n *html.Node) bool {
	if n.DataAtom != atom.Nav && htmlAttr(n, "role") != "navigation" {
		return false
	}
	linked, plain := linkedLetters(n)
	return linked >= plain
}

// linkedLetters counts the letters under n that are in links or other controls, and those that are not.
func linkedLetters(n *html.Node) (linked, plain int) {
	if n.Type == html.TextNode {
		return 0, letters(n.Data)
	}
	for c := range n.ChildNodes() {
		l, p := linkedLetters(c)
		linked, plain = linked+l, plain+p
	}
	switch n.DataAtom {
	case atom.A, atom.Button, atom.Label, atom.Select:
		return linked + plain, 0
	case atom.Script, atom.Style:
		return 0, 0
	}
	return linked, plain
}

// embedding reads what stands in for a picture or an object. It is a gap only if the file holds the thing
// itself, and not just its address.
func (w *htmlWalker) embedding(n *html.Node) {
	address := cmp.Or(htmlAttr(n, "src"), htmlAttr(n, "href"), htmlAttr(n, "data"))
	held := strings.HasPrefix(address, "data:") || htmlAttr(n, "srcdoc") != "" ||
		w.Type == "epub" && address != "" && !strings.Contains(address, "://")
	if held && (n.DataAtom == atom.Img || n.DataAtom == atom.Image) {
		w.warnPictures()
	} else if held {
		w.warnObjects()
	}
	if alt := htmlAttr(n, "alt"); alt != "" {
		w.show(" " + alt + " ")
	}
	if n.DataAtom == atom.Object {
		w.walk(n)
	}
}

// htmlAnswer returns what a form's field shows.
func htmlAnswer(n *html.Node) string {
	if n.DataAtom == atom.Input {
		switch strings.ToLower(htmlAttr(n, "type")) {
		case "checkbox", "radio":
			return checkbox(htmlHas(n, "checked"))
		case "hidden", "password", "submit", "button", "reset", "image":
			return ""
		}
		return htmlAttr(n, "value")
	}
	var all, chosen []string
	for option := range n.Descendants() {
		if option.DataAtom == atom.Option && option.FirstChild != nil {
			if all = append(all, option.FirstChild.Data); htmlHas(option, "selected") {
				chosen = append(chosen, option.FirstChild.Data)
			}
		}
	}
	if chosen == nil && !htmlHas(n, "multiple") {
		return at(all, 0)
	}
	return strings.Join(chosen, ", ")
}

func (w *htmlWalker) orderedList(list *html.Node) {
	number, step := 1, 1
	if htmlHas(list, "reversed") {
		number, step = 0, -1
		for n := range list.ChildNodes() {
			if n.DataAtom == atom.Li {
				number++
			}
		}
	}
	if start, err := strconv.Atoi(htmlAttr(list, "start")); err == nil {
		number = start
	}
	numerals := w.css.numerals(list)
	for n := range list.ChildNodes() {
		if n.DataAtom != atom.Li {
			w.read(n)
			continue
		}
		if value, err := strconv.Atoi(htmlAttr(n, "value")); err == nil {
			number = value
		}
		if numerals != "none" || w.counters {
			w.label += numeral(number, numerals) + ". "
		}
		w.read(n)
		w.label, number = "", number+step
	}
}

func (w *htmlWalker) rows(parent *html.Node, t *table) {
	row, coveredUntil := 0, map[int]int{} // by column, the first row that is clear of a cell above
	readRow := func(n *html.Node) {
		var cells [][]document.Block
		for cell := range n.ChildNodes() {
			if cell.DataAtom != atom.Td && cell.DataAtom != atom.Th {
				continue
			}
			for row < coveredUntil[len(cells)] {
				cells = append(cells, nil)
			}
			first := len(cells)
			cells = spanned(cells, w.capture(func() { w.within(cell, w.walk) }), htmlNumber(cell, "colspan"))
			for column := first; column < len(cells); column++ {
				coveredUntil[column] = row + htmlNumber(cell, "rowspan")
			}
		}
		t.addRichRow(cells)
		row++
	}
	for n := range parent.ChildNodes() {
		switch n.DataAtom {
		case atom.Caption:
			w.addAll(w.capture(func() { w.walk(n) }))
		case atom.Thead, atom.Tbody, atom.Tfoot:
			w.rows(n, t)
		case atom.Tr:
			w.within(n, readRow)
		}
	}
}

func asXML(n *html.Node) *node {
	if n.Type == html.TextNode {
		return &node{text: n.Data}
	}
	element := &node{name: n.Data}
	for _, a := range n.Attr {
		element.attrs = append(element.attrs, xml.Attr{Name: xml.Name{Local: a.Key}, Value: a.Val})
	}
	for c := range n.ChildNodes() {
		if c.Type != html.CommentNode {
			element.children = append(element.children, asXML(c))
		}
	}
	return element
}

func htmlHas(n *html.Node, key string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
}

func htmlAttr(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// htmlNumber returns an attribute as a number, or 0.
func htmlNumber(n *html.Node, key string) int {
	i, _ := strconv.Atoi(htmlAttr(n, key))
	return i
}
