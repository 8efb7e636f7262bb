package extract

import (
	"cmp"
	"strings"
	"unicode"
)

// writeMath writes an equation of Office's or of MathML on one line, as it would be typed: "(a+b)/2".
func (r *reader) writeMath(equation *node) {
	text := strings.TrimSpace(mathText(equation))
	if wouldJoinNumbers(string(r.line[max(len(r.line)-1, 0):]), text) {
		r.write(" ")
	}
	r.write(text)
	r.hasEquations = true
	r.lastShift = shift{end: len(r.line)} // so that no digit joins its end either
}

func mathText(n *node) string {
	if n == nil {
		return ""
	}
	switch n.name {
	case "t", "mi", "mn", "mo", "mtext", "ms":
		return n.ownText()
	case "sym":
		text, _ := symbolFontNamed(n.attr("font")).decode(symbolCode(n))
		return text
	case "del", "annotation", "annotation-xml", "mphantom":
		return ""
	case "m", "eqArr", "mtable", "oMathPara":
		return joinMath(n, "; ")
	case "mr", "mtr", "mmultiscripts":
		return joinMath(n, " ")
	}
	if text, ok := officeMath(n); ok {
		return text
	}
	if text, ok := mathML(n); ok {
		return text
	}
	var text strings.Builder
	for _, c := range n.children {
		text.WriteString(mathText(c))
	}
	return text.String()
}

func officeMath(n *node) (text string, ok bool) {
	part := func(name string) string { return mathText(n.child(name)) }
	sign := func(name, usual string) string {
		if setting := n.child(n.name+"Pr", name); setting != nil {
			return setting.attr("val")
		}
		return usual
	}
	switch n.name {
	case "f":
		if sign("type", "bar") == "noBar" {
			return joinMath(n, "; "), true
		}
		return fraction(part("num"), part("den")), true
	case "sSup", "sSub", "sSubSup":
		return scripts(part("e"), part("sub"), part("sup")), true
	case "sPre":
		return " " + scripts("", part("sub"), part("sup")) + part("e"), true
	case "limLow":
		return scripts(part("e"), part("lim"), ""), true
	case "limUpp":
		return scripts(part("e"), "", part("lim")), true
	case "nary":
		return scripts(sign("chr", "∫"), part("sub"), part("sup")) + part("e"), true
	case "rad":
		return root(part("e"), part("deg")), true
	case "d":
		return sign("begChr", "(") + joinMath(n, sign("sepChr", "|")) + sign("endChr", ")"), true
	case "func":
		return joinMath(n, " "), true
	case "acc":
		return operand(part("e")) + sign("chr", "\u0302"), true
	case "bar":
		return operand(part("e")) + "\u0305", true
	}
	return "", false
}

func mathML(n *node) (text string, ok bool) {
	part := func(i int) string {
		for _, c := range n.children {
			if c.name != "" {
				if i--; i < 0 {
					return mathText(c)
				}
			}
		}
		return ""
	}
	switch n.name {
	case "mfrac":
		if n.attr("linethickness") == "0" {
			return joinMath(n, "; "), true
		}
		return fraction(part(0), part(1)), true
	case "msup", "mover":
		return scripts(part(0), "", part(1)), true
	case "msub", "munder", "msubsup", "munderover":
		return scripts(part(0), part(1), part(2)), true
	case "msqrt":
		return root(joinMath(n, ""), ""), true
	case "mroot":
		return root(part(0), part(1)), true
	case "mfenced":
		return cmp.Or(n.attr("open"), "(") + joinMath(n, ", ") + cmp.Or(n.attr("close"), ")"), true
	}
	return "", false
}

func joinMath(n *node, separator string) string {
	var parts []string
	for _, c := range n.children {
		if text := strings.TrimSpace(mathText(c)); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, separator)
}

// The spaces around what follows keep its numbers from joining their neighbours.

func fraction(above, below string) string { return " " + operand(above) + "/" + operand(below) + " " }

func root(of, degree string) string {
	if degree != "" {
		return " " + scripts(of, "", "1/"+operand(degree))
	}
	return "√" + operand(of) + " "
}

func scripts(base, lowered, raised string) string {
	text := operand(base)
	if lowered != "" {
		text += "_" + operand(lowered)
	}
	if raised != "" {
		text += "^" + operand(raised)
	}
	return text + " "
}

// operand puts in brackets all but a sign, a number, a name, or what is in brackets already.
func operand(text string) string {
	text = strings.TrimSpace(text)
	notDigit := func(c rune) bool { return !unicode.IsDigit(c) && c != '.' }
	bracketed := strings.LastIndex(text, "(") == 0 && strings.HasSuffix(text, ")")
	if bracketed || text == string(firstRune(text)) ||
		!strings.ContainsFunc(text, notDigit) || !strings.ContainsFunc(text, notLetter) {
		return text
	}
	return "(" + text + ")"
}
