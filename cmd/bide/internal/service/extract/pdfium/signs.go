package pdfium

import (
	"strings"
	"unicode"
)

// texSigns returns what the codes of one of TeX's fonts for mathematics stand for, where it names them in a
// way of its own, as nearly every paper with a formula does. It returns nil for any other font.
func texSigns(font string) map[rune]rune {
	switch {
	case strings.HasPrefix(font, "CMSY"), strings.HasPrefix(font, "LMMathSymbols"):
		return texSymbols
	case strings.HasPrefix(font, "CMEX"), strings.HasPrefix(font, "LMMathExtension"):
		return texLargeSymbols
	}
	return nil
}

var (
	texSymbols = map[rune]rune{
		0x1c: '≪', 0x1d: '≫', 0x30: '′', 0x34: '△', 0x36: '/', 0x37: '|', 0x62: '⌊', 0x63: '⌋', 0x64: '⌈',
		0x65: '⌉', 0x68: '⟨', 0x69: '⟩', 0x6b: '‖',
	}
	texLargeSymbols = map[rune]rune{
		0x00: '(', 0x01: ')', 0x02: '[', 0x03: ']', 0x08: '{', 0x09: '}', 0x0c: '|', 0x0d: '‖', 0x10: '(', 0x11: ')',
		0x12: '(', 0x13: ')', 0x14: '[', 0x15: ']', 0x1a: '{', 0x1b: '}', 0x22: '[', 0x23: ']',
		0x28: '{', 0x29: '}', 0x50: '∑', 0x51: '∏', 0x52: '∫', 0x53: '⋃', 0x54: '⋂', 0x58: '∑', 0x59: '∏', 0x5a: '∫',
		0x5b: '⋃', 0x5c: '⋂', 0x68: '[', 0x69: ']', 0x6e: '{', 0x6f: '}', 0x70: '√', 0x71: '√', 0x72: '√', 0x73: '√',
	}
)

// isImitation reports whether a character of OpenSymbol is a code of another font's. It has no Latin letters,
// and few other signs of Latin-1.
func isImitation(c rune) bool {
	return 0xf020 < c && c <= 0xf0ff ||
		c <= unicode.MaxLatin1 && (unicode.IsLetter(c) || c > '\u00a0') && !strings.ContainsRune("±×÷¬·°µ", c)
}

// imitated returns the font that a glyph of LibreOffice's OpenSymbol stands in for, or "" if that is not clear.
// It keeps the codes of both Symbol and Wingdings, but Wingdings' pictures are the wider. The width is in ems.
func imitated(code byte, width float64) string {
	const squareBullet = 0xa7
	widest := 0.795 // of Symbol's signs
	if 'a' <= code && code <= 'z' {
		widest = 0.73
	}
	switch {
	case strings.IndexByte("jswx", code) >= 0:
		return "" // narrow in both
	case width > widest, code == squareBullet:
		return "Wingdings"
	}
	return "Symbol"
}
