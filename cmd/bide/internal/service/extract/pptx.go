package extract

import (
	"slices"
	"strconv"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// readPPTX reads each slide as a page: its title, its other shapes, the speaker's notes, then comments.
func (r *reader) readPPTX(a *archive) error {
	slides, err := slideParts(a)
	if err != nil {
		return err
	}
	if err := r.setPages(len(slides)); err != nil {
		return err
	}
	var hidden []string
	for i, part := range slides {
		r.page = i + 1
		slide, err := a.xml(part)
		if err != nil {
			return err
		}
		if show := slide.child("sld").attr("show"); show == "0" || show == "false" {
			hidden = append(hidden, strconv.Itoa(r.page))
		} else if err := r.readSlide(a, part, slide); err != nil {
			return err
		}
		r.pageDone()
	}
	r.warnHidden("slides", hidden)
	return nil
}

// slideParts lists the slides in the order shown, which the names of their parts need not follow.
func slideParts(a *archive) ([]string, error) {
	main, err := a.mainPart("ppt/presentation.xml")
	if err != nil {
		return nil, err
	}
	root, err := a.xml(main)
	if err != nil {
		return nil, err
	}
	links, err := a.relations(main)
	if err != nil {
		return nil, err
	}
	targets := targetsByID(links)
	var slides []string
	for slide := range root.child("presentation", "sldIdLst").all("sldId") {
		for _, attr := range slide.attrs {
			if attr.Name.Local == "id" && attr.Name.Space != "" { // r:id, beside a plain id
				slides = append(slides, targets[attr.Value])
				delete(targets, attr.Value) // a slide listed twice would get round the limit on unpacking
			}
		}
	}
	return slides, nil
}

func (r *reader) readSlide(a *archive, part string, slide *node) error {
	links, err := a.relations(part)
	if err != nil {
		return err
	}
	notes, err := a.linked(links, "notesSlide", "comments")
	if err != nil {
		return err
	}

	titles := officeWalker{reader: r, level: func(*node) int { return 1 }}
	for _, title := range takePlaceholders(slide, "title", "ctrTitle") {
		titles.walk(title)
	}
	w := officeWalker{reader: r, level: bodyText}
	takePlaceholders(slide, "sldNum", "dt")
	w.walk(slide)
	if err := w.figures(a, links); err != nil {
		return err
	}
	if err := w.template(a, links, "slideLayout", "slideMaster"); err != nil {
		return err
	}
	for _, page := range notes {
		takePlaceholders(page, "sldNum", "dt", "hdr", "ftr")
		w.walk(page)
		for comment := range page.all("cm") { // of the older kind, which has no paragraphs
			r.add(document.Block{Text: comment.child("text").ownText()})
		}
	}
	return r.checkText()
}

// template reads the text that a slide shows from its layout, and from that layout's master. Each is read
// with the first slide that uses it.
func (w *officeWalker) template(a *archive, links []relation, kinds ...string) error {
	i := slices.IndexFunc(links, func(l relation) bool { return l.kind == at(kinds, 0) })
	if i < 0 {
		return nil
	}
	root, err := a.take(links[i].target)
	if err != nil {
		return err
	}
	for shape := range root.all("sp") {
		if text := shape.child("txBody"); text != nil && shape.child("nvSpPr", "nvPr", "ph") == nil {
			w.walk(&node{children: []*node{text}})
		}
	}
	if links, err = a.relations(links[i].target); err != nil {
		return err
	}
	return w.template(a, links, kinds[min(len(kinds), 1):]...)
}

// takePlaceholders empties the shapes that have one of the given roles, and returns what they held.
func takePlaceholders(slide *node, roles ...string) (taken []*node) {
	for shape := range slide.all("sp") {
		if slices.Contains(roles, shape.child("nvSpPr", "nvPr", "ph").attr("type")) {
			taken, shape.children = append(taken, &node{children: shape.children}), nil
		}
	}
	return taken
}
