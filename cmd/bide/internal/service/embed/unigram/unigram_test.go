package unigram

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// The ids themselves are compared with Hugging Face's in package embed.

func readFile(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/tokenizer.json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustParse(t testing.TB, data []byte) *Tokenizer {
	t.Helper()
	tokenizer, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return tokenizer
}

// withKeys adds keys to the file, which replace those that it has.
func withKeys(t *testing.T, keys string) []byte {
	return append(bytes.TrimSuffix(readFile(t), []byte("}")), ","+keys+"}"...)
}

func TestParseAcceptsEachWayToMarkWords(t *testing.T) {
	const text = "the  tide table"
	want := mustParse(t, readFile(t)).Encode(text)
	for _, keys := range []string{
		`"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "add_prefix_space": true}`,
		`"normalizer": {"type": "Sequence", "normalizers": [
			{"type": "Strip"}, {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}]}`,
	} {
		if got := mustParse(t, withKeys(t, keys)).Encode(text); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", keys, got, want)
		}
	}
}

func TestParseRefusesWhatItWouldGetWrong(t *testing.T) {
	for _, c := range []struct {
		keys, want  string
		unsupported bool
	}{
		{`"normalizer": {"type": "Lowercase"}`, `"Lowercase" normalizer`, true},
		{`"normalizer": {"type": "Replace", "pattern": {"String": "a"}, "content": " "}`, `"Replace"`, true},
		{`"pre_tokenizer": {"type": "ByteLevel"}`, "pre_tokenizer", true},
		{`"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "never"}`, "pre_tokenizer", true},
		{`"model": {"byte_fallback": true}`, "byte_fallback", true},
		{`"model": {"vocab": [["a", 0]]}`, `lacks "<s>"`, true},
		{`"model": {"vocab": [["` + strings.Repeat("a", maxPiece+1) + `", 0]]}`, "a piece of over", true},
		{`"model": {"unk_id": 9999}`, "unk_id", false},
		{`"model": {"vocab": [[0, "a"]]}`, "cannot unmarshal", false},
		{`"normalizer": {"precompiled_charsmap": "AAEAAAAA"}`, "cut short", false},
	} {
		_, err := Parse(withKeys(t, c.keys))
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, errors.ErrUnsupported) != c.unsupported {
			t.Errorf("%.80s: got %v, want %q in it", c.keys, err, c.want)
		}
	}
}

func TestTextCannotPassForASpecialToken(t *testing.T) {
	tokenizer := mustParse(t, readFile(t))
	first, last := tokenizer.Ends()
	if ids := tokenizer.Encode("<s>struck out</s>"); slices.Contains(ids, first) || slices.Contains(ids, last) {
		t.Errorf("got %v", ids)
	}
}

func TestPiecesSpellTheText(t *testing.T) {
	tokenizer := mustParse(t, readFile(t))
	pieces := map[int32]string{}
	for piece, id := range tokenizer.ids {
		pieces[id] = strings.ReplaceAll(piece, string(wordMark), " ")
	}
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("the ferris wad огда 渡轮"))).Draw(r, "text")
		var spelled strings.Builder
		for _, id := range tokenizer.Encode(text) {
			spelled.WriteString(pieces[id])
		}
		if !slices.Equal(strings.Fields(spelled.String()), strings.Fields(text)) {
			r.Fatalf("got %q", spelled.String())
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(readFile(f), "the tide ﬁ e\u0301 \xff港")
	f.Fuzz(func(t *testing.T, file []byte, text string) {
		tokenizer, err := Parse(file)
		if err != nil {
			return
		}
		for _, id := range tokenizer.Encode(text) {
			if id < 0 || int(id) >= len(tokenizer.scores) {
				t.Fatalf("the id %d is not in the vocabulary", id)
			}
		}
	})
}

// FuzzCharsmap reaches the table without the base64 that FuzzParse has to get through.
func FuzzCharsmap(f *testing.F) {
	table := mustParse(f, readFile(f)).charsmap
	seed := binary.LittleEndian.AppendUint32(nil, uint32(4*len(table.trie)))
	for _, n := range table.trie {
		seed = binary.LittleEndian.AppendUint32(seed, uint32(n))
	}
	f.Add(append(seed, table.replacements...), "ﬁ e\u0301\t…\xff")
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		table, err := parseCharsmap(data)
		if err != nil {
			return
		}
		if got := table.normalize(text); len(got) > len(text)*max(utf8.UTFMax, len(data)) {
			t.Fatalf("%d bytes became %d", len(text), len(got))
		}
	})
}
