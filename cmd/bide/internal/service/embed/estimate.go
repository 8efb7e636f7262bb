package embed

import (
	"unicode"
	"unicode/utf8"
)

// DefaultMaxTokens is the MaxTokens of [DefaultModel], and the size for chunks made with no model at hand.
const DefaultMaxTokens = 254

// EstimateTokens guesses the length of text in tokens, for when there is no tokenizer. For prose it errs on
// the high side, so that a chunk sized by it fits the model that embeds it later.
func EstimateTokens(text string) (tokens int) {
	const token = 6 // in the units of the costs below
	word := 0
	endWord := func() {
		tokens += (word + token - 1) / token
		word = 0
	}
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			endWord()
		case r < utf8.RuneSelf && unicode.IsLetter(r):
			word += token / 3
		case r < utf8.RuneSelf && unicode.IsDigit(r):
			word += token * 2 / 3
		case unicode.Is(unicode.Hangul, r):
			word += token * 3 // a syllable falls into its letters
		default:
			endWord()
			tokens++
		}
	}
	endWord()
	return tokens
}
