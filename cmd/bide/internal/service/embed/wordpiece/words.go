package wordpiece

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A splitter cuts text into normalized words.
type splitter struct {
	lowercase, stripAccents, splitHan bool
}

// A class is the part that a character plays in splitting.
type class uint8

const (
	letter  class = iota // is part of a word
	space                // ends a word
	alone                // is a word by itself
	dropped              // is as if it were not there
)

// isHan reports whether BERT takes r for a Chinese character.
func isHan(r rune) bool {
	return 0x3400 <= r && r <= 0x4dbf || 0x4e00 <= r && r <= 0x9fff || 0xf900 <= r && r <= 0xfaff ||
		0x20000 <= r && r <= 0x2a6df || 0x2a700 <= r && r <= 0x2b81f || 0x2b920 <= r && r <= 0x2ceaf ||
		0x2f800 <= r && r <= 0x2fa1f
}

var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	for r := range rune(len(classes)) {
		if classes[r] = (splitter{}).classify(r); unicode.IsSymbol(r) {
			classes[r] = alone
		}
	}
	return classes
}()

func (s splitter) classify(r rune) class {
	switch {
	case r == '\t' || r == '\n' || r == '\r' || unicode.Is(unicode.Z, r):
		return space
	case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co):
		return dropped
	case unicode.IsPunct(r) || s.splitHan && isHan(r):
		return alone
	}
	return letter
}

// nextWord appends the first word of text to word, which must be empty, and returns the text after it.
// The word stays empty if text has none.
func (s splitter) nextWord(word []byte, text string) (_ []byte, rest string) {
	for text != "" {
		before := len(word)
		var kind class
		size := 1
		if c := text[0]; c < utf8.RuneSelf {
			if s.lowercase && 'A' <= c && c <= 'Z' {
				c += 'a' - 'A'
			}
			word, kind = append(word, c), asciiClasses[c]
		} else {
			var r rune
			r, size = utf8.DecodeRuneInString(text)
			word, kind = s.appendNormalized(word, r)
		}
		switch {
		case before > 0 && (kind == space || kind == alone):
			return word[:before], text
		case kind == alone:
			return word, text[size:]
		case kind != letter:
			word = word[:before]
		}
		text = text[size:]
	}
	return word, ""
}

// appendNormalized appends what r becomes, which may be nothing or several characters, and classifies that.
func (s splitter) appendNormalized(word []byte, r rune) ([]byte, class) {
	parts := string(r)
	if s.stripAccents {
		parts = norm.NFD.String(parts)
	}
	kind := dropped
	for _, part := range parts {
		if s.stripAccents && unicode.Is(unicode.Mn, part) {
			continue
		}
		if s.lowercase {
			part = unicode.ToLower(part)
		}
		if word = utf8.AppendRune(word, part); part < utf8.RuneSelf {
			kind = asciiClasses[part]
		} else {
			kind = s.classify(part)
		}
	}
	return word, kind
}
