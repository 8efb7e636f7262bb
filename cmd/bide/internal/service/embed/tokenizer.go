package embed

import (
	"encoding/json"

	"github.com/bide/bide/cmd/bide/internal/service/embed/unigram"
	"github.com/bide/bide/cmd/bide/internal/service/embed/wordpiece"
)

// A tokenizer turns text into token ids. It is safe for concurrent use.
type tokenizer interface {
	Encode(text string) []int32
	// Count is the length of what Encode returns.
	Count(text string) int
	// Ends returns the special tokens that go before and after a text.
	Ends() (first, last int32)
}

// specialTokens is how many a tokenizer's Ends are.
const specialTokens = 2

func parseTokenizer(data []byte) (tokenizer, error) {
	var file struct{ Model struct{ Type string } }
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	if file.Model.Type == "Unigram" {
		return unigram.Parse(data)
	}
	return wordpiece.Parse(data) // whose older files name no type
}
