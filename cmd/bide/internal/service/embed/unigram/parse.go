package unigram

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

const (
	// unknownPenalty is how far an unknown character scores below the rarest piece.
	unknownPenalty = 10
	// maxPiece, in characters, bounds the work for each character of a text. SentencePiece's default is 16.
	maxPiece = 512
)

// Parse reads a tokenizer.json file whose model is of the type Unigram. For one that this package would not
// follow faithfully, the error wraps [errors.ErrUnsupported].
func Parse(data []byte) (*Tokenizer, error) {
	var file struct {
		Added []struct {
			Content string
			Special bool
		} `json:"added_tokens"`
		Normalizer   stage
		PreTokenizer stage `json:"pre_tokenizer"`
		Model        struct {
			Unknown      *int32 `json:"unk_id"`
			ByteFallback bool   `json:"byte_fallback"`
			Vocab        []piece
		}
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	model := file.Model
	switch {
	case model.Unknown == nil || *model.Unknown < 0 || int(*model.Unknown) >= len(model.Vocab):
		return nil, errors.New("its unk_id is not in its vocabulary")
	case model.ByteFallback:
		return nil, fmt.Errorf("it has byte_fallback: %w", errors.ErrUnsupported)
	case !file.PreTokenizer.marksWords():
		return nil, fmt.Errorf("its pre_tokenizer does more or less than mark words: %w", errors.ErrUnsupported)
	}
	t, err := fromVocabulary(model.Vocab, *model.Unknown)
	if err != nil {
		return nil, err
	}
	for _, token := range file.Added {
		if token.Special {
			delete(t.ids, token.Content)
		}
	}
	if t.charsmap, err = file.Normalizer.charsmap(); err != nil {
		return nil, err
	}
	return t, nil
}

func fromVocabulary(pieces []piece, unknown int32) (*Tokenizer, error) {
	t := &Tokenizer{ids: make(map[string]int32, len(pieces)), scores: make([]float64, len(pieces)), unknown: unknown}
	for id, p := range pieces {
		t.ids[p.text], t.scores[id] = int32(id), p.score
		t.longestPiece = max(t.longestPiece, utf8.RuneCountInString(p.text))
	}
	if t.longestPiece > maxPiece {
		return nil, fmt.Errorf("it has a piece of over %d characters: %w", maxPiece, errors.ErrUnsupported)
	}
	t.scores[unknown] = slices.Min(t.scores) - unknownPenalty
	var hasFirst, hasLast bool
	t.first, hasFirst = t.ids["<s>"]
	t.last, hasLast = t.ids["</s>"]
	if !hasFirst || !hasLast {
		return nil, fmt.Errorf(`its vocabulary lacks "<s>" or "</s>": %w`, errors.ErrUnsupported)
	}
	return t, nil
}

type piece struct {
	text  string
	score float64
}

func (p *piece) UnmarshalJSON(pair []byte) error {
	return json.Unmarshal(pair, &[2]any{&p.text, &p.score})
}

// A stage is a normalizer or a pre-tokenizer, or a sequence of them.
type stage struct {
	Type                       string
	Normalizers, Pretokenizers []stage

	Charsmap    []byte `json:"precompiled_charsmap"`
	Pattern     struct{ Regex string }
	Content     string // what replaces the pattern
	Replacement string // the mark of a word
	Prefix      *bool  `json:"add_prefix_space"`
	Scheme      string `json:"prepend_scheme"`
}

func (s stage) parts() []stage {
	if s.Type == "Sequence" {
		return slices.Concat(s.Normalizers, s.Pretokenizers)
	}
	return []stage{s}
}

// charsmap returns a normalizer's table. Stages that only tidy white space are moot, as words are split at it.
func (s stage) charsmap() (table charsmap, err error) {
	for _, part := range s.parts() {
		switch {
		case part.Type == "Precompiled" && table.trie == nil:
			if table, err = parseCharsmap(part.Charsmap); err != nil {
				return table, err
			}
		case part.Type == "", part.Type == "Strip":
		case part.Type == "Replace" && part.Pattern.Regex == " {2,}" &&
			(part.Content == " " || part.Content == string(wordMark)):
		default:
			return table, fmt.Errorf("it has a %q normalizer: %w", part.Type, errors.ErrUnsupported)
		}
	}
	return table, nil
}

// marksWords reports whether a pre-tokenizer puts the mark before every word, and does nothing else.
func (s stage) marksWords() bool {
	parts := slices.DeleteFunc(s.parts(), func(part stage) bool { return part.Type == "WhitespaceSplit" })
	if len(parts) != 1 {
		return false
	}
	marker := parts[0]
	return marker.Type == "Metaspace" && marker.Replacement == string(wordMark) &&
		(marker.Prefix == nil || *marker.Prefix) && (marker.Scheme == "" || marker.Scheme == "always")
}
