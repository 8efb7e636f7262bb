package chunk

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxTokenBytes bounds a chunk's length whatever the tokenizer says: WordPiece counts any very long
// word as one unknown token.
const maxTokenBytes = 12

// A piece is text that goes into a chunk whole. It begins with the white space that sets it apart
// from the piece before.
type piece struct {
	text    string
	tokens  int
	midLine bool // a chunk that began here would cut a phrase in two
}

// A ruler measures and cuts text.
type ruler struct {
	count func(string) int
	limit int
}

func (r ruler) measure(text string) piece {
	tokens := (len(text) + maxTokenBytes - 1) / maxTokenBytes
	if tokens <= r.limit {
		tokens = max(tokens, r.count(text))
	}
	return piece{text: text, tokens: tokens}
}

// boundaries are the places to cut, best first. Each function gives the length of a text's first part.
var boundaries = []struct {
	first   func(string) int
	midLine bool
}{
	{firstLine, false},
	{firstSentence, false},
	{firstWord, true},
	{firstLetters, true},
}

// cut yields text in pieces of at most room tokens, each as large a unit of text as fits.
func (r ruler) cut(text string, room int) iter.Seq[piece] {
	return func(yield func(piece) bool) { r.cutAt(0, text, room, false, yield) }
}

func (r ruler) cutAt(level int, text string, room int, midLine bool, yield func(piece) bool) bool {
	if pc := r.measure(text); pc.tokens <= room || level == len(boundaries) {
		pc.midLine = midLine
		return yield(pc)
	}
	for boundary := boundaries[level]; text != ""; midLine = boundary.midLine {
		n := boundary.first(text)
		if !r.cutAt(level+1, text[:n], room, midLine, yield) {
			return false
		}
		text = text[n:]
	}
	return true
}

// sentenceEnd's groups end where a sentence does. A full stop before a small letter or a digit, or
// after an initial or a title such as "Dr", is taken for an abbreviation.
var sentenceEnd = regexp.MustCompile(
	`((?:[^\s.]{3}|\s\p{Ll}{2}|\S[!?])[.!?…؟।]["'”’»)\]]*|[!?؟।])\s+[^\s\p{Ll}\d]|([。！？]+[」』”）]*)`)

func firstSentence(text string) int {
	if m := sentenceEnd.FindStringSubmatchIndex(text); m != nil {
		return max(m[3], m[5])
	}
	return len(text)
}

func firstLine(text string) int { return firstRun(text, func(r rune) bool { return r == '\n' }) }
func firstWord(text string) int { return firstRun(text, unicode.IsSpace) }

// firstRun gives the length of text up to the first separator that follows something else.
func firstRun(text string, separates func(rune) bool) int {
	rest := strings.TrimLeftFunc(text, separates)
	if i := strings.IndexFunc(rest, separates); i >= 0 {
		return len(text) - len(rest) + i
	}
	return len(text)
}

func firstLetters(text string) int {
	letters := 0
	for i := range text {
		if letters++; letters > 6 {
			return i
		}
	}
	return len(text)
}

// clip returns as much of the start of text as fits in room.
func (r ruler) clip(text string, room int) piece {
	var kept piece
	for pc := range r.cut(text, room) {
		if kept.tokens+pc.tokens > room {
			break
		}
		kept.text, kept.tokens = text[:len(kept.text)+len(pc.text)], kept.tokens+pc.tokens
	}
	return kept
}

// enforce halves text until each part is within the limit. Packing adds up the tokens of pieces,
// and some tokenizers count a whole as more than its parts.
func (r ruler) enforce(text string) []string {
	if text = trim(text); text == "" {
		return nil
	}
	if r.count(text) <= r.limit || utf8.RuneCountInString(text) == 1 {
		return []string{text}
	}
	runes := []rune(text)
	first := string(runes[:len(runes)/2])
	rest := string(runes[len(runes)/2:])
	if i := strings.LastIndexFunc(first, unicode.IsSpace); i > 0 {
		first, rest = first[:i], first[i:]+rest
	}
	return append(r.enforce(first), r.enforce(rest)...)
}

// trim leaves leading tabs, which keep a row's cells under their heads.
func trim(text string) string {
	return strings.TrimLeft(strings.TrimRightFunc(text, unicode.IsSpace), " \n")
}

// tail returns the last pieces that together fit in room.
func tail(pieces []piece, room int) []piece {
	i := len(pieces)
	for ; i > 0 && pieces[i-1].tokens <= room; i-- {
		room -= pieces[i-1].tokens
	}
	return pieces[i:]
}

func tokensOf(pieces []piece) (n int) {
	for _, pc := range pieces {
		n += pc.tokens
	}
	return n
}

func join(pieces []piece) string {
	var b strings.Builder
	for _, pc := range pieces {
		b.WriteString(pc.text)
	}
	return b.String()
}
