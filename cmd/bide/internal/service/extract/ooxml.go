package extract

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A relation is a link from one part of an Office file to another.
type relation struct {
	id, kind, target string
}

// relations returns the links from a part, or from the whole file if part is "", to parts that exist.
func (a *archive) relations(part string) ([]relation, error) {
	dir, base := path.Split(part)
	name := dir + "_rels/" + base + ".rels"
	if !a.has(name) {
		return nil, nil
	}
	root, err := a.xml(name)
	if err != nil {
		return nil, err
	}
	var links []relation
	for n := range root.all("Relationship") {
		if target := resolve(part, n.attr("Target")); a.has(target) {
			links = append(links, relation{n.attr("Id"), path.Base(n.attr("Type")), target})
		}
	}
	return links, nil
}

// linked parses the parts that links of the given kinds point to, each once.
func (a *archive) linked(links []relation, kinds ...string) ([]*node, error) {
	var roots []*node
	seen := map[string]bool{}
	for _, link := range links {
		if slices.Contains(kinds, link.kind) && !seen[link.target] {
			seen[link.target] = true
			root, err := a.xml(link.target)
			if err != nil {
				return nil, err
			}
			roots = append(roots, root)
		}
	}
	return roots, nil
}

// mainPart returns the name of the part that the file says is the document.
func (a *archive) mainPart(usual string) (string, error) {
	links, err := a.relations("")
	for _, link := range links {
		if link.kind == "officeDocument" {
			return link.target, nil
		}
	}
	return usual, err
}

// An officeWalker reads the paragraphs and tables of Word and PowerPoint, whose markup is much alike.
type officeWalker struct {
	*reader
	level func(paragraph *node) int // of a heading
	notes map[string]*node          // footnotes, endnotes and comments not yet read, by noteKey
}

func bodyText(*node) int { return 0 }

func (w *officeWalker) walk(parent *node) {
	for _, n := range parent.children {
		switch n.name {
		case "del", "moveFrom": // tracked as removed
		case "Fallback": // the same again, for older programs
		case "pPr", "rt", "lstStyle": // settings, and readings printed above characters
		case "t":
			w.write(n.ownText())
			w.walk(n) // in a diagram it holds paragraphs
		case "r":
			if isRaised(n.child("rPr")) {
				w.writeAs(look{raised: true}, func() { w.walk(n) })
			} else {
				w.walk(n)
			}
		case "ser":
			w.series(n)
		case "tab", "ptab":
			w.write(" ")
		case "br", "cr":
			w.write("\n")
		case "noBreakHyphen":
			w.write("-")
		case "p":
			w.walk(n)
			w.endParagraph(w.level(n))
			w.addAsides()
		case "tbl":
			w.table(n)
		case "txbxContent":
			w.setAside(func() { w.walk(n) })
		case "footnoteReference", "endnoteReference", "commentReference":
			key := noteKey(strings.TrimSuffix(n.name, "Reference"), n)
			if note := w.notes[key]; note != nil {
				delete(w.notes, key)
				w.setAside(func() { w.walk(note) })
			}
		default:
			w.walk(n)
		}
	}
}

// isRaised reports whether a run's settings, in Word's form or PowerPoint's, make it a superscript.
func isRaised(settings *node) bool {
	return settings.child("vertAlign").attr("val") == "superscript" || settings.number("baseline") > 0
}

// series reads a chart's series, from the copy of its cells that the chart keeps, as
// "Sales: Norway 19.2; Peru 21.4".
func (w *officeWalker) series(n *node) {
	categories := map[string]string{}
	for point := range cmp.Or(n.child("cat"), n.child("xVal")).all("pt") {
		categories[point.attr("idx")] += pointText(point.child("v")) + " "
	}
	for name := range n.child("tx").all("v") {
		w.write(pointText(name) + ": ")
	}
	var points []string
	for point := range cmp.Or(n.child("val"), n.child("yVal")).all("pt") {
		points = append(points, categories[point.attr("idx")]+pointText(point.child("v")))
	}
	w.write(strings.Join(points, "; "))
	w.endParagraph(0)
}

// pointText drops the noise from a fraction, since Office stores 19.2 as 19.199999999999999.
func pointText(value *node) string {
	text := value.ownText()
	if f, err := strconv.ParseFloat(text, 64); err == nil && len(text) > 15 {
		return strconv.FormatFloat(f, 'g', 15, 64)
	}
	return text
}

func (w *officeWalker) table(n *node) {
	t := table{r: w.reader}
	for row := range n.all("tr") {
		var cells [][]document.Block
		if skipped := row.child("trPr", "gridBefore").number("val"); skipped > 0 {
			cells = spanned(cells, nil, skipped)
		}
		for cell := range row.all("tc") {
			var blocks []document.Block
			if !covered(cell) {
				blocks = w.capture(func() { w.walk(cell) })
			}
			cells = spanned(cells, blocks, cell.child("tcPr", "gridSpan").number("val"))
		}
		t.addRichRow(cells)
	}
	t.end()
}

// covered reports whether a cell of Word's is hidden under the one above, with which it is merged.
func covered(cell *node) bool {
	merge := cell.child("tcPr", "vMerge")
	return merge != nil && merge.attr("val") != "restart"
}

// figures reads the diagrams and charts that a part links to.
func (w *officeWalker) figures(a *archive, links []relation) error {
	roots, err := a.linked(links, "diagramData", "chart")
	for _, root := range roots {
		w.walk(root)
	}
	return err
}
