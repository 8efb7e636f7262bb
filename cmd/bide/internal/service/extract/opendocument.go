package extract

import (
	"bytes"
	"slices"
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
	w := openWalker{reader: r, raised: raisedStyles(content)}
	switch a.format {
	case "odp":
		return w.pages(body, "page", w.walk)
	case "ods":
		return w.pages(body, "table", func(sheet *node) {
			r.addSheet(sheet.attr("name"), r.capture(func() { w.table(sheet) }))
		})
	}
	w.walk(body)
	if !a.has("styles.xml") {
		return nil
	}
	styles, err := a.xml("styles.xml")
	for headersAndFooters := range styles.all("master-styles") {
		r.addDistinct(r.capture(func() { w.walk(headersAndFooters) }))
	}
	return err
}

type openWalker struct {
	*reader
	raised      map[string]bool // the styles that make a superscript, by name
	inParagraph bool
}

func raisedStyles(content *node) map[string]bool {
	raised := map[string]bool{}
	for style := range content.child("document-content", "automatic-styles").all("style") {
		position := style.child("text-properties").attr("text-position") // "super 58%" or "33% 58%"
		raised[style.attr("name")] = strings.HasPrefix(position, "super") ||
			strings.IndexAny(position, "123456789") == 0
	}
	return raised
}

func (w *openWalker) pages(body *node, name string, read func(*node)) error {
	pages := slices.Collect(body.all(name))
	if err := w.setPages(len(pages)); err != nil {
		return err
	}
	for i, page := range pages {
		w.page = i + 1
		read(page)
		w.pageDone()
	}
	return nil
}

func (w *openWalker) walk(parent *node) {
	for _, n := range parent.children {
		switch n.name {
		case "":
			if w.inParagraph {
				w.write(oneLine(n.text))
			}
		case "tracked-changes", "note-citation", "ruby-text", "page-number", "desc":
		case "s", "tab":
			w.write(" ")
		case "line-break":
			w.write("\n")
		case "span":
			if w.raised[n.attr("style-name")] {
				w.writeAs(look{raised: true}, func() { w.walk(n) })
			} else {
				w.walk(n)
			}
		case "p", "h":
			w.paragraph(n)
		case "table":
			w.table(n)
		case "frame", "note-body", "annotation":
			w.floating(n)
		default:
			w.walk(n)
		}
	}
}

func (w *openWalker) paragraph(n *node) {
	if w.inParagraph { // in a shape that is anchored in the text
		w.floating(&node{children: []*node{n}})
		return
	}
	w.inParagraph = true
	w.walk(n)
	w.inParagraph = false
	level := 0
	if n.name == "h" {
		level = max(n.number("outline-level"), 1)
	}
	w.endParagraph(level)
	w.addAsides()
}

// floating reads what is anchored in a paragraph but is no part of it, or stands alone on a slide.
func (w *openWalker) floating(n *node) {
	inParagraph := w.inParagraph
	w.inParagraph = false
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
	t := table{r: w.reader}
	for row := range n.all("table-row") {
		var cells [][]document.Block
		for _, cell := range row.children {
			if cell.name != "table-cell" && cell.name != "covered-table-cell" {
				continue
			}
			blocks := w.capture(func() { w.walk(cell) })
			for range min(max(cell.number("number-columns-repeated"), 1), maxSpan) {
				cells = append(cells, blocks)
			}
		}
		t.addRichRow(cells)
	}
	t.end()
}
