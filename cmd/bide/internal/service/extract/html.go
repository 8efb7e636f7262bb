package extract

import (
	"regexp"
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
	return r.addHTML(text)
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

// selfClosed matches the empty elements of XHTML that in HTML would open and swallow the page.
var selfClosed = regexp.MustCompile(`<(title|script|style|textarea|iframe|a|div|span|nav|h[1-6])(\s[^<>]*)?/>`)

func (r *reader) addHTML(text string) error {
	text = selfClosed.ReplaceAllString(text, "<$1></$1>")
	root, err := html.ParseWithOptions(strings.NewReader(text), html.ParseOptionEnableScripting(false))
	if err != nil {
		return errTooDeep // any text is valid HTML, so this is the parser's only complaint
	}
	r.walkHTML(root, false)
	r.endParagraph(0)
	return nil
}

// walkHTML reads what is inside parent. Line breaks count only in preformatted text.
func (r *reader) walkHTML(parent *html.Node, pre bool) {
	for n := range parent.ChildNodes() {
		switch {
		case n.Type == html.TextNode && pre:
			r.write(n.Data)
		case n.Type == html.TextNode:
			r.write(oneLine(n.Data))
		case n.Type == html.ElementNode:
			r.htmlElement(n, pre)
		}
	}
}

func (r *reader) htmlElement(n *html.Node, pre bool) {
	if htmlAttr(n, "role") == "navigation" {
		return
	}
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Nav, atom.Select, atom.Iframe, atom.Noembed,
		atom.Noframes, atom.Rp, atom.Rt, atom.Annotation:
	case atom.Br:
		r.write("\n")
	case atom.Sup:
		r.writeAs(look{raised: true}, func() { r.walkHTML(n, pre) })
	case atom.Img:
		if alt := htmlAttr(n, "alt"); alt != "" {
			r.write(" " + alt + " ")
		}
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		r.endParagraph(0)
		for _, b := range r.capture(func() { r.walkHTML(n, pre) }) {
			r.write(b.Text + " ")
		}
		r.endParagraph(int(n.Data[1] - '0'))
	case atom.Table:
		r.endParagraph(0)
		t := table{r: r}
		r.htmlRows(n, &t)
		t.end()
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Center, atom.Dd, atom.Details,
		atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form,
		atom.Header, atom.Hr, atom.Legend, atom.Li, atom.Main, atom.Ol, atom.P, atom.Pre, atom.Section,
		atom.Summary, atom.Textarea, atom.Title, atom.Ul:
		r.endParagraph(0)
		r.walkHTML(n, pre || n.DataAtom == atom.Pre)
		r.endParagraph(0)
	case atom.Button, atom.Label, atom.Svg:
		r.write(" ")
		r.walkHTML(n, pre)
		r.write(" ")
	default:
		r.walkHTML(n, pre)
	}
}

func (r *reader) htmlRows(parent *html.Node, t *table) {
	row, coveredUntil := 0, map[int]int{} // by column, the first row that is clear of a cell above
	for n := range parent.ChildNodes() {
		switch n.DataAtom {
		case atom.Caption:
			r.addAll(r.capture(func() { r.walkHTML(n, false) }))
		case atom.Thead, atom.Tbody, atom.Tfoot:
			r.htmlRows(n, t)
		case atom.Tr:
			var cells [][]document.Block
			for cell := range n.ChildNodes() {
				if cell.DataAtom != atom.Td && cell.DataAtom != atom.Th {
					continue
				}
				for row < coveredUntil[len(cells)] {
					cells = append(cells, nil)
				}
				first := len(cells)
				cells = spanned(cells, r.capture(func() { r.walkHTML(cell, false) }), htmlNumber(cell, "colspan"))
				for column := first; column < len(cells); column++ {
					coveredUntil[column] = row + htmlNumber(cell, "rowspan")
				}
			}
			t.addRichRow(cells)
			row++
		}
	}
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
