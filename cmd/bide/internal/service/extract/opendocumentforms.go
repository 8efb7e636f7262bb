package extract

import (
	"cmp"
	"strconv"
	"strings"
)

// readControls finds the controls of forms, which are kept apart from the places where they are drawn.
func readControls(body *node) map[string]*node {
	controls := map[string]*node{}
	for form := range body.all("form") {
		for _, control := range form.children {
			if id := control.attr("id"); id != "" {
				controls[id] = control
			}
		}
	}
	return controls
}

// control writes a control's answer and label.
func (w *openWalker) control(n *node) {
	if n == nil {
		return
	}
	if n.name == "checkbox" || n.name == "radio" {
		w.write(" " + checkbox(n.attr("current-state") == "checked" || n.attr("current-selected") == "true"))
	}
	w.write(" " + cmp.Or(n.attr("label"), n.attr("current-value")) + " ")
	for option := range n.all("option") {
		if option.attr("current-selected") == "true" {
			w.write(option.attr("label") + " ")
		}
	}
	if !w.inParagraph {
		w.endParagraph(0)
	}
}

// formField writes the answer in a form field that came from Word.
func (w *openWalker) formField(n *node) {
	var entries []string
	ticked, selected := false, 0
	for param := range n.all("param") {
		switch value := param.attr("value"); param.attr("name") {
		case "Checkbox_Checked":
			ticked = value == "true"
		case "Dropdown_ListEntry":
			entries = append(entries, value)
		case "Dropdown_Selected":
			selected, _ = strconv.Atoi(value)
		}
	}
	if strings.HasSuffix(n.attr("type"), "FORMCHECKBOX") {
		w.write(checkbox(ticked))
	}
	w.write(at(entries, selected))
}
