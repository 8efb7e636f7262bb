package search

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Longer words, such as hashes, are cut to this many letters in documents and queries alike.
const maxWordLength = 64

// Words returns text as the keyword index takes it: folded words with spaces between them.
//
// Where a script does not mark the ends of words, each character is a word and so is each pair:
// 停车区 gives 停, 停车, 车, 车区, 区. Any part of such a run thus gives a part of the same sequence,
// and can be found as a phrase. White space does not end a run, since lines break anywhere in it.
//
// Stored indexes depend on this function: changing its results changes the data format.
func Words(text string) string { return strings.Join(words(text), " ") }

func words(text string) []string {
	var (
		all      []string
		word     []rune
		previous rune // the last character of an unspaced run
	)
	endWord := func() {
		if len(word) > 0 {
			all = append(all, string(word[:min(len(word), maxWordLength)]))
			word = word[:0]
		}
	}
	for _, r := range fold(text) {
		switch {
		case !unicode.In(r, unicode.L, unicode.N, unicode.M):
			endWord()
			if !unicode.IsSpace(r) {
				previous = 0
			}
		case unspaced(r):
			endWord()
			if previous != 0 {
				all = append(all, string([]rune{previous, r}))
			}
			all = append(all, string(r))
			previous = r
		default:
			word = append(word, r)
			previous = 0
		}
	}
	endWord()
	return all
}

// hasPhrase reports whether all has the words of phrase in a row.
func hasPhrase(all, phrase []string) bool {
	return strings.Contains(" "+strings.Join(all, " ")+" ", " "+strings.Join(phrase, " ")+" ")
}

// fold removes the differences that people do not type: case, ligatures, widths and accents.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.ToLower(text)
	}
	plain := strings.Map(func(r rune) rune {
		if unicode.In(r, optional...) && r != '\u200b' { // a zero-width space does part words
			return -1
		}
		return r
	}, norm.NFKD.String(cases.Fold().String(norm.NFKD.String(text))))
	return norm.NFC.String(plain)
}

// optional lists what a writer may leave out. Other marks, as in Hindi or Japanese, make other words.
var optional = []*unicode.RangeTable{unicode.Cf, unicode.Variation_Selector, {R16: []unicode.Range16{
	{Lo: 0x0300, Hi: 0x036f, Stride: 1}, // accents
	{Lo: 0x0591, Hi: 0x05bd, Stride: 1}, // Hebrew points, around the hyphen
	{Lo: 0x05bf, Hi: 0x05c7, Stride: 1},
	{Lo: 0x0640, Hi: 0x0640, Stride: 1}, // the Arabic stretching stroke
	{Lo: 0x064b, Hi: 0x065f, Stride: 1}, // Arabic vowels
	{Lo: 0x0670, Hi: 0x0670, Stride: 1},
}}}

// unspaced includes Korean, which has spaces but joins particles to its words.
func unspaced(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// terms returns the distinct words of a query that are worth ranking by.
func terms(query string) []string {
	var telling, common []string
	seen := map[string]bool{}
	for field := range strings.FieldsSeq(query) {
		all := words(field)
		for i, w := range all {
			if seen[w] || inPair(all, i) {
				continue
			}
			seen[w] = true
			if stopWords[w] {
				common = append(common, w)
			} else {
				telling = append(telling, w)
			}
		}
	}
	if len(telling) == 0 {
		return common
	}
	return telling
}

// inPair reports whether words[i] is one character of a longer run, whose pairs say more.
func inPair(words []string, i int) bool {
	r, size := utf8.DecodeRuneInString(words[i])
	if size < len(words[i]) || !unspaced(r) {
		return false
	}
	return i > 0 && len(words[i-1]) > size && strings.HasSuffix(words[i-1], words[i]) ||
		i+1 < len(words) && len(words[i+1]) > size && strings.HasPrefix(words[i+1], words[i])
}

// stopWords shape an English question without saying what it is about. Some are rare in documents,
// where BM25 would take them for important.
var stopWords = func() map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(`a about am an and any anything are as at be been but by can could did do does
		everything for from had has have how i if in into is it its know many me much my of on or our please regarding s
		should so something such tell than that the their them then there these they this those to was we were what when
		where which who whom whose why will with would you your`) {
		set[w] = true
	}
	return set
}()

// StandsAlone guesses whether a question names its own subject, and so needs no earlier turn.
func StandsAlone(question string) bool {
	const fewestTerms = 3 // "what does shipping cost?" has two
	return len(terms(question)) >= fewestTerms && !backReference.MatchString(question)
}

var backReference = regexp.MustCompile(
	`(?i)^\W*(and|but|what about|how about)\b|\b(it|its|this|that|these|those|they|them|their|he|him|his|she|her)\b`)
