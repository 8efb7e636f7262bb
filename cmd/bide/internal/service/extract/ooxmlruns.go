package extract

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// isOn reads a switch, which is on if it is there and does not say otherwise.
func isOn(setting *node) bool {
	value := setting.attr("val")
	return setting != nil && value != "0" && value != "false" && value != "off"
}

// officeStyle reads the settings of a run of Word's or Excel's, which setting finds by name.
func officeStyle(setting func(name string) *node) textStyle {
	const leastShift = 4 // half points; less only lines text up
	align, position := setting("vertAlign").attr("val"), setting("position").number("val")
	return textStyle{
		raised:  align == "superscript" || position >= leastShift,
		lowered: align == "subscript" || position <= -leastShift,
		struck:  isOn(setting("strike")) || isOn(setting("dstrike")),
		hidden:  isOn(setting("vanish")),
		font: cmp.Or(setting("rFonts").attr("ascii"), setting("rFont").attr("val"),
			setting("name").attr("val")),
	}
}

// styleOf returns how a run is set, in Word by itself or its styles, and in a drawing by its attributes.
func (w *officeWalker) styleOf(run *node) textStyle {
	own := run.child("rPr")
	named := own.child("rStyle").attr("val")
	style := officeStyle(func(name string) *node {
		return cmp.Or(w.styles.setting(run, named, "rPr", name), w.styles.setting(nil, w.style, "rPr", name))
	})
	if baseline := own.attr("baseline"); baseline != "" {
		percent, _ := strconv.ParseFloat(strings.TrimSuffix(baseline, "%"), 64)
		style.raised, style.lowered = percent > 0, percent < 0
	}
	style.struck = style.struck || cmp.Or(own.attr("strike"), "noStrike") != "noStrike"
	style.font = cmp.Or(style.font, own.child("latin").attr("typeface"))
	style.codeFont = own.child("sym").attr("typeface")
	return style
}

// symbolCode returns the character that was inserted from a font of symbols.
func symbolCode(sym *node) string {
	code, _ := strconv.ParseUint(sym.attr("char"), 16, 16)
	return string(rune(code))
}

// formField writes the answer in one of Word's older form fields. That of a text field is ordinary text.
func (w *officeWalker) formField(n *node) {
	if box := n.child("checkBox"); box != nil {
		w.write(checkbox(isOn(cmp.Or(box.child("checked"), box.child("default")))))
	}
	list := n.child("ddList")
	entries := slices.Collect(list.all("listEntry"))
	if i := cmp.Or(list.child("result"), list.child("default")).number("val"); i >= 0 && i < len(entries) {
		w.write(entries[i].attr("val"))
	}
}

var (
	symbolField   = regexp.MustCompile(`(?i)^\s*SYMBOL\s+(\w+)(?:.*\\f\s*"([^"]+)")?`)
	fractionField = regexp.MustCompile(`(?i)^\s*EQ\s+\\f\s*\(([^(),;\\]+)[,;]([^(),;\\]+)\)\s*$`)
	equationField = regexp.MustCompile(`(?i)^\s*EQ\s`)
)

// field writes the fields that Word draws from their instructions, and for which it stores no text.
func (w *officeWalker) field(instructions string) {
	if m := symbolField.FindStringSubmatch(instructions); m != nil {
		code, _ := strconv.ParseUint(m[1], 0, 16)
		w.writeAs(textStyle{font: m[2]}, string(rune(code)))
	} else if m := fractionField.FindStringSubmatch(instructions); m != nil {
		w.write(fraction(m[1], m[2]))
	} else if equationField.MatchString(instructions) {
		w.warn("Skipped equations that are written as EQ fields. Save the file as PDF.")
	}
}
