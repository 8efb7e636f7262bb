package pdfium

import (
	"cmp"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/bide/bide/cmd/bide/internal/service/extract/layout"
)

// A font is what a page's glyphs show of one.
type font struct {
	name     string
	bold     bool
	symbols  map[byte]rune // nil for a font of ordinary text
	unmapped []int         // the glyphs for which it gave a code, not saying what that stands for
}

// readGlyphs makes four calls for each character, and a few more for each text object.
func (p *Page) readGlyphs() {
	const lineEndHyphen, invisible = 2, 3
	d := p.doc
	chars := d.call("FPDFText_LoadPage", p.handle)
	defer d.call("FPDFText_ClosePage", chars)
	count := d.count("FPDFText_CountChars", chars)
	p.Glyphs = make([]layout.Glyph, 0, count)

	fonts := map[word]*font{}
	var (
		object word
		style  layout.Glyph // what the object's glyphs share
		face   *font
		unseen bool
	)
	for i := range count {
		c := rune(d.call("FPDFText_GetUnicode", chars, i))
		if (c == ' ' || c == '\r' || c == '\n') && d.is("FPDFText_IsGenerated", chars, i) {
			if c == ' ' {
				p.Glyphs = append(p.Glyphs, layout.Glyph{Char: ' '})
			}
			continue
		}
		next := d.call("FPDFText_GetTextObject", chars, i)
		isFirst := next != object || face == nil
		if isFirst {
			object, face = next, d.fontOf(next, fonts)
			style = d.styleOf(chars, i, object)
			style.Bold = face.bold
			unseen = d.call("FPDFTextObj_GetTextRenderMode", object) == invisible
		}
		if last := len(p.Glyphs) - 1; utf16.IsSurrogate(c) && last >= 0 && utf16.IsSurrogate(p.Glyphs[last].Char) {
			p.Glyphs[last].Char = utf16.DecodeRune(p.Glyphs[last].Char, c)
			continue
		}
		g := style
		if c != ' ' {
			d.call("FPDFText_GetLooseCharBox", chars, i, d.out)
			g.Box = d.outBox(flipped)
			// A glyph that says what it stands for, as Chromium's Arabic does, is measured by its ink alone.
			if bearing := g.Box.Left - g.Origin.X; g.Angle == 0 && bearing > 0 && bearing < g.Size/5 && isFirst {
				g.Box.Left = g.Origin.X
			}
		}
		switch bare := d.is("FPDFText_HasUnicodeMapError", chars, i); {
		case c == lineEndHyphen && d.is("FPDFText_IsHyphen", chars, i):
			g.Char = '-'
		case bare && face.symbols == nil:
			g.Char, face.unmapped = c, append(face.unmapped, len(p.Glyphs))
		case face.name == "OpenSymbol" && isImitation(c):
			g.Char = cmp.Or(d.symbols(imitated(byte(c), g.Box.Width()/g.Size))[byte(c)], unicode.ReplacementChar)
		default:
			g.Char = face.decode(c, bare)
		}
		if p.Glyphs = append(p.Glyphs, g); unseen {
			p.Unseen++
		}
	}
	for _, f := range fonts {
		f.markUnmapped(p.Glyphs)
	}
}

func (d *Document) fontOf(object word, known map[word]*font) *font {
	handle := d.call("FPDFTextObj_GetFont", object)
	if known[handle] == nil {
		name := strings.TrimRight(string(d.fetch(func(buffer, size word) word {
			return d.call("FPDFFont_GetBaseFontName", handle, buffer, size)
		})), "\x00")
		name = name[strings.Index(name, "+")+1:] // after a subset's tag
		known[handle] = &font{name: name, bold: strings.Contains(strings.ToLower(name), "bold"), symbols: d.symbols(name)}
	}
	return known[handle]
}

// styleOf measures a text object at one of its characters.
func (in *instance) styleOf(chars, i, object word) layout.Glyph {
	in.call("FPDFTextObj_GetFontSize", object, in.out)
	size := in.outFloat(0)
	in.call("FPDFText_GetMatrix", chars, i, in.out)
	m := in.outMatrix()
	angle := math.Atan2(m.b*size, m.a*size)
	sin, cos := math.Sincos(angle)
	in.call("FPDFText_GetCharOrigin", chars, i, in.out, in.out+8)
	return layout.Glyph{
		Origin: flipped.apply(in.outDouble(0), in.outDouble(1)),
		Size:   math.Abs(size * (m.d*cos - m.c*sin)),
		Angle:  -angle * 180 / math.Pi,
	}
}

// decode returns what a character shows, or U+FFFD if that is not known. A font of symbols may give a bare
// code, one added to U+F000, or the Latin letter that has the same code.
func (f *font) decode(c rune, bare bool) rune {
	switch {
	case c <= ' ' && unicode.IsSpace(c), c == 0xf020:
		return ' '
	case f.symbols != nil && (c>>8 == 0xf0 || c <= unicode.MaxLatin1 && (bare || !f.draws(c))):
		return cmp.Or(f.symbols[byte(c)], unicode.ReplacementChar)
	case c == 0xf0b7:
		return '•' // Word's bullet, in whatever font has taken Symbol's place
	case unicode.IsControl(c), c > unicode.MaxLatin1 && unicode.Is(unicode.Co, c):
		return unicode.ReplacementChar
	}
	return c
}

// draws reports whether a font of symbols has c among them, under any code.
func (f *font) draws(c rune) bool {
	for _, symbol := range f.symbols {
		if symbol == c {
			return true
		}
	}
	return c == 'µ' && f.symbols['m'] == 'μ' // the micro sign is another name for mu
}

// markUnmapped replaces the font's bare codes by U+FFFD, unless they are ASCII after all. They are in the
// nameless bitmap fonts of old TeX, and where code 32 is as common as a space is.
func (f *font) markUnmapped(glyphs []layout.Glyph) {
	spaces, small := 0, 0
	for _, i := range f.unmapped {
		if c := glyphs[i].Char; c == ' ' {
			spaces++
		} else if 'a' <= c && c <= 'z' {
			small++
		}
	}
	signs := texSigns(f.name)
	ascii := 3*small > len(f.unmapped) && (f.name == "" || 20*spaces > len(f.unmapped))
	for _, i := range f.unmapped {
		if c := glyphs[i].Char; c != ' ' && (!ascii || unicode.IsControl(c)) {
			glyphs[i].Char = cmp.Or(signs[c], unicode.ReplacementChar)
		}
	}
}
