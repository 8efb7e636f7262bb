package extract

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// readOpenDocument reads ODT, ODP (a page a slide) and ODS (a page a sheet).
func (r *reader) readOpenDocument(a *archive) error {
	if manifest, _ := a.bytes("META-INF/manifest.xml"); bytes.Contains(manifest, []byte(":encryption-data")) {
		return errEncrypted
	}
	content, err := a.xml("content.xml")
	if err != nil {
		return err
	}
	body := content.child("document-content", "body")
	if body == nil {
		return corrupt(a.format, "it has no body")
	}
	var shared *node
	if a.has("styles.xml") {
		if shared, err = a.xml("styles.xml"); err != nil {
			return err
		}
	}
	w := openWalker{
		reader: r, archive: a, styles: readOpenStyles(shared, content), controls: readControls(body),
		counters: map[string]*listCounter{},
	}
	switch a.format {
	case "odp":
		masters := map[string]*node{}
		for master := range shared.all("master-page") {
			masters[master.attr("name")] = master
		}
		return w.pages(body, "page", "slides", func(slide *node) {
			w.walk(slide)
			w.master(masters[slide.attr("master-page-name")], shared)
		})
	case "ods":
		return w.pages(body, "table", "sheets", func(sheet *node) {
			r.addSheet(sheet.attr("name"), r.capture(func() {
				w.table(sheet)
				w.walk(cmp.Or(sheet.child("shapes"), &node{}))
			}))
		})
	}
	w.walk(body)
	w.styles = readOpenStyles(shared) // its own styles have the same names as the body's
	for headersAndFooters := range shared.all("master-styles") {
		r.addDistinct(r.capture(func() { w.walk(headersAndFooters) }))
	}
	return nil
}

type openWalker struct {
	*reader
	archive  *archive
	styles   openStyles
	controls map[string]*node        // of forms, by id
	counters map[string]*listCounter // of earlier lists, by id and by style
	outline  listCounter             // of headings

	inParagraph bool
	textStyle   textStyle
	list        openList
	label       string // for the next paragraph
}

func (w *openWalker) pages(body *node, name, kind string, read func(*node)) error {
	pages := slices.Collect(body.all(name))
	if err := w.setPages(len(pages)); err != nil {
		return err
	}
	var hidden []string
	for i, page := range pages {
		w.page = i + 1
		if w.styles.hides(page) {
			hidden = append(hidden, cmp.Or(page.attr("name"), strconv.Itoa(w.page)))
		} else {
			read(page)
		}
		w.pageDone()
	}
	w.warnHidden(kind, hidden)
	return nil
}

// master reads the text that a master page shows on its slides, and empties it so that it is read once.
func (w *openWalker) master(n, shared *node) {
	if n == nil || n.children == nil {
		return
	}
	n.children = slices.DeleteFunc(n.children, func(shape *node) bool {
		return shape.attr("class") != "" || shape.name == "notes" || shape.child("image") != nil
	})
	outer := w.styles
	w.styles = readOpenStyles(shared)
	w.walk(n)
	w.styles, n.children = outer, nil
}

func (w *openWalker) walk(parent *node) {
	for _, n := range parent.children {
		switch n.name {
		case "":
			if w.inParagraph {
				w.writeAs(w.textStyle, oneLine(n.text))
			}
		case "tracked-changes", "note-citation", "ruby-text", "page-number", "desc", "number", "forms":
		case "s", "tab":
			w.write(" ")
		case "line-break":
			w.write("\n")
		case "span":
			w.styled("text", n)
		case "p", "h":
			w.paragraph(n)
		case "section":
			outer := w.textStyle
			w.textStyle.hidden = outer.hidden || n.attr("display") == "none"
			w.walk(n)
			w.textStyle = outer
		case "list":
			w.readList(n)
		case "table":
			w.table(n)
		case "frame":
			w.frame(n)
		case "note-body", "annotation":
			w.floating(n)
		case "control":
			w.control(w.controls[n.attr("control")])
		case "fieldmark", "fieldmark-start":
			w.formField(n)
		default:
			w.walk(n)
		}
	}
}

// styled reads what is inside n as its style, of the given family, sets it.
func (w *openWalker) styled(family string, n *node) {
	outer := w.textStyle
	w.textStyle = w.styles.apply(family, n.attr("style-name"), outer)
	w.walk(n)
	w.textStyle = outer
}

// frame reads the first thing in a frame. Any picture after it only stands in for it.
func (w *openWalker) frame(n *node) {
	switch object := n.child("object"); {
	case object != nil:
		w.object(object)
	case n.child("object-ole") != nil, n.child("plugin") != nil:
		w.warnObjects()
	default:
		if n.child("image") != nil && n.child("table") == nil {
			w.warnPictures()
		}
		w.floating(n)
	}
}

// object reads an equation, or a chart's titles and figures.
func (w *openWalker) object(n *node) {
	if link := n.attr("href"); link != "" {
		n, _ = w.archive.take(resolve("", link+"/content.xml")) // if it cannot be read, it is skipped below
	}
	if chart := n.child("document-content", "body", "chart"); chart != nil {
		w.chart(chart)
	} else if equation := n.child("math"); equation == nil {
		w.warnObjects()
	} else if w.writeMath(equation); !w.inParagraph {
		w.endParagraph(0)
	}
}

func (w *openWalker) paragraph(n *node) {
	if w.inParagraph { // in a shape that is anchored in the text
		w.floating(&node{children: []*node{n}})
		return
	}
	level := 0
	if n.name == "h" {
		level = max(n.number("outline-level"), 1)
		if w.list.depth == 0 && n.attr("is-list-header") != "true" {
			w.label = countItem(&w.outline, w.styles.outline, listLevel(level-1), n)
		}
	}
	w.write(cmp.Or(n.child("number").ownText(), w.label) + " ")
	w.inParagraph, w.label = true, ""
	w.styled("paragraph", n)
	w.inParagraph = false
	w.endParagraph(level)
	w.addAsides()
}

// floating reads what is anchored in a paragraph but is no part of it, or stands alone on a slide.
func (w *openWalker) floating(n *node) {
	inParagraph, style, list := w.inParagraph, w.textStyle, w.list
	w.inParagraph, w.textStyle, w.list = false, textStyle{}, openList{}
	defer func() { w.textStyle, w.list = style, list }()
	w.setAside(func() {
		w.walk(n)
		if n.attr("class") == "title" {
			for i := range w.Blocks {
				w.Blocks[i].Heading = 1
			}
		}
	})
	if w.inParagraph = inParagraph; !inParagraph {
		w.addAsides()
	}
}

func (w *openWalker) table(n *node) {
	var columnStyles []string
	for _, column := range n.children {
		if column.name == "table-column" {
			repeats := min(max(column.number("number-columns-repeated"), 1), maxSpan)
			style := column.attr("default-cell-style-name")
			columnStyles = append(columnStyles, slices.Repeat([]string{style}, repeats)...)
		}
	}
	t := table{r: w.reader}
	for row := range n.all("table-row") {
		var cells [][]document.Block
		for _, cell := range row.children {
			if cell.name != "table-cell" && cell.name != "covered-table-cell" {
				continue
			}
			blocks := w.captureCell(func() { w.cell(cell, at(columnStyles, len(cells))) })
			for range min(max(cell.number("number-columns-repeated"), 1), maxSpan) {
				cells = append(cells, blocks)
			}
		}
		t.addRichRow(cells)
	}
	t.end()
	w.addAsides()
}

func (w *openWalker) cell(n *node, columnStyle string) {
	outer := w.textStyle
	w.textStyle = w.styles.apply("table-cell", cmp.Or(n.attr("style-name"), columnStyle), outer)
	defer func() { w.textStyle = outer }()
	if shown := n.child("p"); shown == nil { // a library saved it, and not as the sheet shows it
		value := cmp.Or(n.attr("value"), n.attr("date-value"), n.attr("time-value"), n.attr("boolean-value"),
			n.attr("string-value"))
		if formula := n.attr("formula"); formula != "" && value == "" && n.attr("value-type") != "string" {
			value = strings.TrimPrefix(formula, "of:")
			w.warnFormulas()
		}
		w.writeAs(w.textStyle, value)
	} else if strings.HasPrefix(n.attr("value"), "-") && looksPositive(shown.ownText()) { // but is red
		shown.children = slices.Insert(shown.children, 0, &node{text: "-"})
	}
	w.walk(n)
}
