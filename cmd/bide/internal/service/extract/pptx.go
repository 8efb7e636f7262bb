package extract

import "slices"

// readPPTX reads each slide as a page: its title, its other shapes, then the speaker's notes.
func (r *reader) readPPTX(a *archive) error {
	slides, err := slideParts(a)
	if err != nil {
		return err
	}
	if err := r.setPages(len(slides)); err != nil {
		return err
	}
	for i, slide := range slides {
		r.page = i + 1
		if err := r.readSlide(a, slide); err != nil {
			return err
		}
		r.pageDone()
	}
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
	targets := map[string]string{}
	for _, link := range links {
		targets[link.id] = link.target
	}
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

func (r *reader) readSlide(a *archive, part string) error {
	slide, err := a.xml(part)
	if err != nil {
		return err
	}
	links, err := a.relations(part)
	if err != nil {
		return err
	}
	notes, err := a.linked(links, "notesSlide")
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
	for _, page := range notes {
		takePlaceholders(page, "sldNum", "dt", "hdr", "ftr")
		w.walk(page)
	}
	return r.checkText()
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
