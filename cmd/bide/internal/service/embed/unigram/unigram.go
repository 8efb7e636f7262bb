// Package unigram is SentencePiece's Unigram tokenizer, as the multilingual models of XLM-RoBERTa's line use it.
// It gives the ids that Hugging Face's tokenizers library gives, except that text which looks like a special
// token, such as "<s>", stays text.
package unigram

import (
	"bytes"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"
)

// wordMark stands before each word, in place of white space.
const wordMark = '▁'

// A Tokenizer turns text into token ids. It is safe for concurrent use.
type Tokenizer struct {
	charsmap             charsmap
	ids                  map[string]int32
	scores               []float64 // by id: the logarithm of the piece's probability
	longestPiece         int       // in characters
	unknown, first, last int32
}

// Ends returns the special tokens that go before and after a text.
func (t *Tokenizer) Ends() (first, last int32) { return t.first, t.last }

// Count returns the number of tokens in text.
func (t *Tokenizer) Count(text string) int { return len(t.Encode(text)) }

// Encode returns the tokens of text.
func (t *Tokenizer) Encode(text string) (ids []int32) {
	var word []byte
	var steps []step
	for letters := range bytes.FieldsFuncSeq(t.charsmap.normalize(text), separatesWords) {
		word = append(utf8.AppendRune(word[:0], wordMark), letters...)
		steps = t.likeliestSteps(steps[:0], word)
		ids = t.appendPath(ids, steps)
	}
	return ids
}

func separatesWords(r rune) bool { return r == wordMark || unicode.IsSpace(r) }

// A step is the last piece on the likeliest path to a place in a word.
type step struct {
	score float64 // of the whole path
	size  int32   // in bytes
	id    int32
}

// likeliestSteps appends a step for each of word's byte offsets, by Viterbi's algorithm.
func (t *Tokenizer) likeliestSteps(steps []step, word []byte) []step {
	steps = append(steps, step{})
	for range word {
		steps = append(steps, step{score: math.Inf(-1)})
	}
	for start := 0; start < len(word); start += runeSize(word[start:]) {
		for end, letters := start, 1; end < len(word) && letters <= t.longestPiece; letters++ {
			end += runeSize(word[end:])
			id, known := t.ids[string(word[start:end])]
			if !known && letters > 1 {
				continue
			} else if !known {
				id = t.unknown
			}
			if score := steps[start].score + t.scores[id]; score > steps[end].score || steps[end].size == 0 {
				steps[end] = step{score, int32(end - start), id}
			}
		}
	}
	return steps
}

// appendPath appends the pieces that lead to the last step. A run of unknown characters is one token.
func (t *Tokenizer) appendPath(ids []int32, steps []step) []int32 {
	before := len(ids)
	for end := len(steps) - 1; end > 0; end -= int(steps[end].size) {
		if id := steps[end].id; id != t.unknown || len(ids) == before || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[before:])
	return ids
}

func runeSize(text []byte) int {
	_, size := utf8.DecodeRune(text)
	return size
}
