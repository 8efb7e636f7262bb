package extract

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
)

// readDOCX reads headers, the body, figures and footers, in that order.
func (r *reader) readDOCX(a *archive) error {
	main, err := a.mainPart("word/document.xml")
	if err != nil {
		return err
	}
	body, err := a.xml(main)
	if err != nil {
		return err
	}
	links, err := a.relations(main)
	if err != nil {
		return err
	}
	linked, err := a.linked(links, "styles", "numbering", "footnotes", "endnotes", "comments", "header", "footer")
	if err != nil {
		return err
	}
	parts := &node{children: linked}

	styles, targets := readStyles(parts), targetsByID(links)
	w := officeWalker{
		reader: r, level: styles.level, styles: styles, notes: readNotes(parts),
		lists: readNumbering(parts.first("numbering"), styles),
		embed: func(id string) {
			r.readEmbedded(a, targets[id])
			delete(targets, id) // a part embedded twice would get round the limit on unpacking
		},
	}
	w.margins(parts, "hdr")
	w.walk(body)
	if err := w.figures(a, links); err != nil {
		return err
	}
	w.margins(parts, "ftr")
	return nil
}

// readEmbedded reads a part that Word converts when it opens the file, as exports from the web leave them.
func (r *reader) readEmbedded(a *archive, part string) {
	if r.embedded || r.readPart(a, part) != nil {
		r.warn("Skipped content that the file embeds in another format. Open it in Word and save it again.")
	}
}

func (r *reader) readPart(a *archive, part string) error {
	r.embedded = true
	defer func() { r.embedded = false }()
	data, err := a.bytes(part)
	if err != nil {
		return err
	}
	format, err := detect(inMemory(data), part)
	if err != nil {
		return err
	}
	if format != "docx" && format != "rtf" && !slices.Contains(textFormats, format) {
		return unsupported(format)
	}
	return r.read(format, inMemory(data))
}

// margins reads the headers or the footers, which mostly repeat from section to section.
func (w *officeWalker) margins(parts *node, name string) {
	w.addDistinct(w.capture(func() { w.walk(&node{children: slices.Collect(parts.all(name))}) }))
}

func readNotes(parts *node) map[string]*node {
	notes := map[string]*node{}
	for _, kind := range []string{"footnote", "endnote", "comment"} {
		for note := range parts.all(kind) {
			notes[noteKey(kind, note)] = note
		}
	}
	return notes
}

func noteKey(kind string, noteOrReference *node) string { return kind + noteOrReference.attr("id") }

// wordStyles are a document's styles by id.
type wordStyles map[string]*node

func readStyles(parts *node) wordStyles {
	styles := wordStyles{}
	for style := range parts.all("style") {
		styles[style.attr("styleId")] = style
	}
	return styles
}

// maxAncestors ends a chain of styles that are based on each other in a circle.
const maxAncestors = 16

// setting returns the element at a path in n, or else in a style or the styles that it is based on.
func (styles wordStyles) setting(n *node, style string, path ...string) *node {
	for range maxAncestors {
		if found := n.child(path...); found != nil {
			return found
		}
		if n = styles[style]; n == nil {
			break
		}
		style = n.child("basedOn").attr("val")
	}
	return nil
}

// level returns a paragraph's heading level, from itself, its style or the styles that is based on.
// Built-in styles have English names in every language, though their ids are translated.
func (styles wordStyles) level(paragraph *node) int {
	const bodyOutline = 9
	n, id := paragraph, paragraph.child("pPr", "pStyle").attr("val")
	for range maxAncestors {
		if outline := n.child("pPr", "outlineLvl"); outline != nil {
			if level := outline.number("val"); level >= 0 && level < bodyOutline {
				return level + 1
			}
			return 0
		}
		if n = styles[id]; n == nil && id == "" {
			return 0
		}
		if m := headingStyle.FindStringSubmatch(cmp.Or(n.child("name").attr("val"), id)); m != nil {
			level, _ := strconv.Atoi(m[1])
			return max(level, 1)
		}
		id = n.child("basedOn").attr("val")
	}
	return 0
}

var headingStyle = regexp.MustCompile(`(?i)^(?:heading ?([1-9])|title)$`)
