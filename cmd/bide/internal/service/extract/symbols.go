package extract

import "strings"

// A symbolFont draws other characters than its codes stand for. It maps those codes to Unicode.
type symbolFont map[byte]rune

// symbolFontNamed returns nil for a font of ordinary text.
func symbolFontNamed(name string) symbolFont {
	name = strings.ToLower(strings.ReplaceAll(strings.Trim(name, ` "'`), " ", ""))
	return symbolFonts[strings.TrimSuffix(strings.TrimSuffix(name, "-regular"), "mt")]
}

// decode returns the text that the font shows, and whether all of it is known. Office keeps a code
// either as it is or added to U+F000, among the characters for private use.
func (f symbolFont) decode(text string) (shown string, known bool) {
	known = true
	shown = strings.Map(func(c rune) rune {
		if isSymbolCode(c) {
			c &= 0xff
		}
		if c <= ' ' || c > 0xff {
			return c
		}
		if symbol, ok := f[byte(c)]; ok {
			return symbol
		}
		known = false
		return ' '
	}, text)
	return shown, known
}

func isSymbolCode(c rune) bool { return c>>8 == 0xf0 }

// inUnicode returns the characters that text shows in its font.
func (r *reader) inUnicode(style textStyle, text string) string {
	known := true
	if symbols := symbolFontNamed(style.font); symbols != nil {
		text, known = symbols.decode(text)
	} else if strings.ContainsFunc(text, isSymbolCode) {
		symbols = symbolFontNamed(style.codeFont)
		text = strings.Map(func(c rune) rune {
			if !isSymbolCode(c) {
				return c
			}
			shown, ok := symbols.decode(string(c))
			known = known && ok
			return firstRune(shown)
		}, text)
	}
	if !known {
		r.warnSymbols()
	}
	return text
}

func (r *reader) warnSymbols() {
	r.warn("Skipped signs from a font of pictures. If they matter, type them as ordinary characters.")
}

// Of the fonts of pictures, only the signs that say something in a sentence, a list or a form are known.
var symbolFonts = map[string]symbolFont{
	"symbol": codeRuns(map[byte]string{
		0x21: "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
		0xa0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪",
		0xf1: "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
	}),
	"wingdings": codeRuns(map[byte]string{
		0x21: "✏✂", 0x28: "☎✆✉", 0x43: "👍👎☜☞", 0x4a: "☺😐☹", 0x6c: "●○■☐☐☐☐⬧⧫◆❖⬥☒",
		0x80: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", 0x9e: "·•▪○○○◉◎○▪☐", 0xab: "★", 0xd8: "➢", 0xdf: "←→↑↓",
		0xe7: "←→↑↓", 0xef: "⇦⇨⇧⇩⬄⇳", 0xfb: "✗✓☒☑",
	}),
	"wingdings2":   codeRuns(map[byte]string{0x4f: "✗✓☒☑☒☒", 0x97: "•●○", 0xa2: "■☐"}),
	"wingdings3":   codeRuns(map[byte]string{0x70: "▲▼△▽◀▶"}),
	"webdings":     codeRuns(map[byte]string{0x61: "✓", 0x63: "☐", 0x72: "✗"}),
	"zapfdingbats": codeRuns(map[byte]string{0x33: "✓✔✕✖✗✘", 0x48: "★", 0x6c: "●○■☐☐☐☐▲▼◆❖"}),
}

// codeRuns makes a font from the characters at runs of codes, by the first code of each.
func codeRuns(runs map[byte]string) symbolFont {
	font := symbolFont{}
	for code, symbols := range runs {
		for _, c := range symbols {
			font[code] = c
			code++
		}
	}
	return font
}
