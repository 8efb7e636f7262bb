package extract

import (
	"path"
	"slices"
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

func targetsByID(links []relation) map[string]string {
	targets := map[string]string{}
	for _, link := range links {
		targets[link.id] = link.target
	}
	return targets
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

// An officeWalker reads the paragraphs and tables of Word and of drawings, such as slides, whose markup
// is much alike.
type officeWalker struct {
	*reader
	level func(paragraph *node) int // of a heading

	// Only Word has these.
	styles wordStyles
	lists  wordNumbering
	notes  map[string]*node // footnotes, endnotes and comments not yet read, by noteKey
	embed  func(id string)  // reads a part that is in another format

	style        string       // of the paragraph being read
	textStyle    textStyle    // of the run being read
	shapeList    *listCounter // of the shape being read
	instructions []byte       // of the field being read
}

func bodyText(*node) int { return 0 }

func (w *officeWalker) walk(parent *node) {
	for _, n := range parent.children {
		switch n.name {
		case "del", "moveFrom": // tracked as removed
		case "Fallback": // the same again, for older programs
		case "pPr", "rPr", "rt", "lstStyle": // settings, and readings printed above characters
		case "p":
			w.paragraph(n)
		case "tbl":
			w.table(n)
		case "ser":
			w.series(n)
		case "txBody":
			w.shapeList = &listCounter{}
			w.walk(n)
			w.shapeList = nil
		case "txbxContent":
			w.setAside(func() { w.walk(n) })
		case "footnoteReference", "endnoteReference", "commentReference":
			key := noteKey(strings.TrimSuffix(n.name, "Reference"), n)
			if note := w.notes[key]; note != nil {
				delete(w.notes, key)
				w.setAside(func() { w.walk(note) })
			}
		case "altChunk":
			if w.embed != nil {
				w.embed(n.attr("id"))
			}
		case "blip", "imagedata":
			w.warnPictures()
		case "object", "OLEObject", "oleObj", "control", "videoFile", "audioFile", "contentPart", "subDoc":
			w.warnObjects()
		case "graphicData":
			if strings.HasSuffix(n.attr("uri"), "/chartex") {
				w.warn("Skipped charts of the newer kinds, such as waterfalls. Save the file as PDF.")
			}
			w.walk(n)
		default:
			w.inline(n)
		}
	}
}

// inline reads what may be part of a paragraph's text.
func (w *officeWalker) inline(n *node) {
	switch n.name {
	case "r":
		outer := w.textStyle
		w.textStyle = w.styleOf(n)
		w.walk(n)
		w.textStyle = outer
	case "t":
		w.writeAs(w.textStyle, n.ownText())
		w.walk(n) // in a diagram it holds paragraphs
	case "sym":
		style := w.textStyle
		style.font = n.attr("font")
		w.writeAs(style, symbolCode(n))
	case "tab", "ptab":
		w.write(" ")
	case "br", "cr":
		w.write("\n")
	case "noBreakHyphen":
		w.writeAs(w.textStyle, "-")
	case "oMath", "oMathPara":
		w.writeMath(n)
	case "instrText":
		w.instructions = append(w.instructions, n.ownText()...)
	case "fldChar":
		if n.attr("fldCharType") == "end" { // with no stored text before it
			w.field(string(w.instructions))
		}
		w.instructions = nil
		w.formField(n.child("ffData"))
	case "fldSimple":
		if n.first("t") == nil {
			w.field(n.attr("instr"))
		}
		w.walk(n)
	default:
		w.walk(n)
	}
}

func (w *officeWalker) paragraph(n *node) {
	if w.shapeList != nil {
		w.write(drawingLabel(n, w.shapeList) + " ")
	} else {
		w.write(w.lists.label(n, w.styles) + " ")
	}
	outer := w.style
	w.style = n.child("pPr", "pStyle").attr("val")
	w.walk(n)
	w.style = outer
	w.endParagraph(w.level(n))
	w.addAsides()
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
				blocks = w.captureCell(func() { w.walk(cell) })
			}
			cells = spanned(cells, blocks, cell.child("tcPr", "gridSpan").number("val"))
		}
		t.addRichRow(cells)
	}
	t.end()
	w.addAsides()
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
