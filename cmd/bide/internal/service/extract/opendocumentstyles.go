package extract

import (
	"cmp"
	"strings"
)

// openStyles are the styles of an OpenDocument file.
type openStyles struct {
	named   map[[2]string]*node // by family and name
	lists   map[string]*node
	fonts   map[string]string // families, by the name that styles use
	outline *node             // the numbering of headings
}

// readOpenStyles lets a style in a later part replace one of the same name.
func readOpenStyles(parts ...*node) openStyles {
	s := openStyles{named: map[[2]string]*node{}, lists: map[string]*node{}, fonts: map[string]string{}}
	for _, part := range parts {
		root := cmp.Or(part.child("document-styles"), part.child("document-content"))
		for font := range root.child("font-face-decls").all("font-face") {
			s.fonts[font.attr("name")] = font.attr("font-family")
		}
		for _, group := range []*node{root.child("styles"), root.child("automatic-styles")} {
			for style := range group.all("style") {
				s.named[[2]string{cmp.Or(style.attr("family"), "text"), style.attr("name")}] = style
			}
			for style := range group.all("list-style") {
				s.lists[style.attr("name")] = style
			}
			s.outline = cmp.Or(group.child("outline-style"), s.outline)
		}
	}
	return s
}

// setting returns an attribute of a style's properties, or of those of the styles that it is based on.
func (s openStyles) setting(family, name, properties, attr string) string {
	for range maxAncestors {
		style := s.named[[2]string{family, name}]
		if value := style.child(properties).attr(attr); value != "" || style == nil {
			return value
		}
		name = style.attr("parent-style-name")
	}
	return ""
}

// apply returns style as a style changes it.
func (s openStyles) apply(family, name string, style textStyle) textStyle {
	if name == "" {
		return style
	}
	setting := func(attr string) string { return s.setting(family, name, "text-properties", attr) }
	if position := setting("text-position"); position != "" { // "super 58%", "-33% 58%" or "0% 100%"
		style.raised = strings.HasPrefix(position, "super") || strings.IndexAny(position, "123456789") == 0
		style.lowered = strings.HasPrefix(position, "sub") || position[0] == '-'
	}
	if line := setting("text-line-through-style"); line != "" {
		style.struck = line != "none"
	}
	if display := setting("display"); display != "" {
		style.hidden = display == "none"
	}
	font := setting("font-name")
	style.font = cmp.Or(s.fonts[font], font, setting("font-family"), style.font)
	return style
}

// hides reports whether a sheet or a slide is hidden.
func (s openStyles) hides(page *node) bool {
	style := page.attr("style-name")
	return s.setting("table", style, "table-properties", "display") == "false" ||
		s.setting("drawing-page", style, "drawing-page-properties", "visibility") == "hidden"
}
