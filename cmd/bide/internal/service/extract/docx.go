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
	linked, err := a.linked(links, "styles", "footnotes", "endnotes", "comments", "header", "footer")
	if err != nil {
		return err
	}
	parts := &node{children: linked}

	w := officeWalker{reader: r, level: readStyles(parts).level, notes: readNotes(parts)}
	w.margins(parts, "hdr")
	w.walk(body)
	if err := w.figures(a, links); err != nil {
		return err
	}
	w.margins(parts, "ftr")
	if slices.ContainsFunc(links, func(l relation) bool { return l.kind == "aFChunk" }) {
		r.warn("Skipped content that the file embeds in another format. Open it in Word and save it again.")
	}
	return nil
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

// level returns a paragraph's heading level, from itself, its style or the styles that is based on.
// Built-in styles have English names in every language, though their ids are translated.
func (styles wordStyles) level(paragraph *node) int {
	const bodyOutline, maxAncestors = 9, 16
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
