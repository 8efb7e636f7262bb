// Package wordpiece is BERT's tokenizer. It gives the ids that Hugging Face's tokenizers library gives, except
// that text which looks like a special token, such as "[SEP]", stays text, and that it knows the marks and
// punctuation which Unicode has gained since that library's tables were made.
package wordpiece

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Tokenizer turns text into token ids. It is safe for concurrent use.
type Tokenizer struct {
	splitter
	starts, continuations map[string]int32 // pieces that begin a word, and that go on with one
	longestPiece          int              // in bytes
	longestWord           int              // in characters; a longer word is unknown
	unknown, first, last  int32
}

// Parse reads a tokenizer.json file.
func Parse(data []byte) (*Tokenizer, error) {
	var file struct {
		Normalizer struct {
			Type         string
			Lowercase    bool
			StripAccents *bool `json:"strip_accents"`
			SplitHan     bool  `json:"handle_chinese_chars"`
		}
		Model struct {
			Prefix      string `json:"continuing_subword_prefix"`
			Unknown     string `json:"unk_token"`
			LongestWord int    `json:"max_input_chars_per_word"`
			Vocab       json.RawMessage
		}
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	normalizer, model := file.Normalizer, file.Model
	var vocabulary map[string]int32
	if normalizer.Type != "BertNormalizer" || model.Prefix == "" || json.Unmarshal(model.Vocab, &vocabulary) != nil {
		return nil, fmt.Errorf("it is not BERT's WordPiece tokenizer: %w", errors.ErrUnsupported)
	}

	t := &Tokenizer{starts: vocabulary, continuations: map[string]int32{}, longestWord: model.LongestWord}
	t.splitter = splitter{normalizer.Lowercase, normalizer.Lowercase, normalizer.SplitHan}
	if normalizer.StripAccents != nil {
		t.stripAccents = *normalizer.StripAccents
	}
	for piece, id := range vocabulary {
		if rest, ok := strings.CutPrefix(piece, model.Prefix); ok {
			t.continuations[rest] = id
		}
		t.longestPiece = max(t.longestPiece, len(piece))
	}
	for token, id := range map[string]*int32{model.Unknown: &t.unknown, "[CLS]": &t.first, "[SEP]": &t.last} {
		var ok bool
		if *id, ok = vocabulary[token]; !ok {
			return nil, fmt.Errorf("its vocabulary lacks %q: %w", token, errors.ErrUnsupported)
		}
	}
	return t, nil
}

// Ends returns [CLS] and [SEP], which go before and after a text.
func (t *Tokenizer) Ends() (first, last int32) { return t.first, t.last }

// Encode returns the tokens of text.
func (t *Tokenizer) Encode(text string) (ids []int32) {
	var buffer [64]byte
	for text != "" {
		var word []byte
		word, text = t.nextWord(buffer[:0], text)
		ids = t.appendPieces(ids, word)
	}
	return ids
}

// Count returns the number of tokens in text.
func (t *Tokenizer) Count(text string) (n int) {
	var buffer [64]byte
	var ids [32]int32
	for text != "" {
		var word []byte
		word, text = t.nextWord(buffer[:0], text)
		n += len(t.appendPieces(ids[:0], word))
	}
	return n
}

// appendPieces cuts word into the longest pieces that the vocabulary has, from the left.
func (t *Tokenizer) appendPieces(ids []int32, word []byte) []int32 {
	if len(word) > t.longestWord && utf8.RuneCount(word) > t.longestWord {
		return append(ids, t.unknown)
	}
	before := len(ids)
	for pieces := t.starts; len(word) > 0; pieces = t.continuations {
		id, size := longestPrefix(pieces, word[:min(len(word), t.longestPiece)])
		if size == 0 {
			return append(ids[:before], t.unknown)
		}
		ids, word = append(ids, id), word[size:]
	}
	return ids
}

func longestPrefix(pieces map[string]int32, word []byte) (id int32, size int) {
	for size := len(word); size > 0; size-- {
		if id, ok := pieces[string(word[:size])]; ok {
			return id, size
		}
	}
	return 0, 0
}
