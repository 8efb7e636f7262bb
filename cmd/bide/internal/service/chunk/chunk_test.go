package chunk_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/bide/bide/cmd/bide/internal/service/chunk"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

type blocks = []document.Block

func words(text string) int { return len(strings.Fields(text)) }

func TestSplit(t *testing.T) {
	for name, c := range map[string]struct {
		blocks blocks
		count  func(string) int
		limit  int
		want   []string
	}{
		"nothing": {blocks{{Text: " \n"}}, words, 8, nil},
		"paragraphs are packed whole": {
			blocks{{Text: "a b c"}, {Text: "d e f"}, {Text: "g. H i"}}, words, 8,
			[]string{"a b c\nd e f", "g. H i"},
		},
		"a long paragraph is cut between lines first": {
			blocks{{Text: "one two\nAcme Inc. Oslo 12"}}, words, 5,
			[]string{"one two", "Acme Inc. Oslo 12"},
		},
		"then between sentences, but not at abbreviations": {
			blocks{{Text: "It rained all day. Ask Dr. J. Smith, e.g. today! Yes, do."}}, words, 7,
			[]string{"It rained all day.", "Ask Dr. J. Smith, e.g. today!", "Yes, do."},
		},
		"sentences without spaces": {
			blocks{{Text: "今天下雨了。明天会晴天吗？"}}, utf8.RuneCountInString, 10,
			[]string{"今天下雨了。", "明天会晴天吗？"},
		},
		"then between words, with an overlap": {
			blocks{{Text: "a b c d e f g h i j k l m n o p q r"}}, words, 16,
			[]string{"a b c d e f g h i j k l m n o p", "p q r"},
		},
		"a chunk says which headings it is under": {
			blocks{
				{Text: "Book", Heading: 1}, {Text: "One", Heading: 2}, {Text: "a b c d"}, {Text: "e f g"},
				{Text: "Two", Heading: 2}, {Text: "h"}, {Text: "Index", Heading: 1},
			}, words, 8,
			[]string{"Book\nOne\na b c d", "Book\nOne\ne f g", "Book\nTwo\nh", "Index"},
		},
		"a heading is not left alone by a paragraph that only just fits": {
			blocks{{Text: "One", Heading: 1}, {Text: "a b c four. Five f g h"}}, words, 8,
			[]string{"One\na b c four.", "One\nFive f g h"},
		},
		"a running header stays with the first heading": {
			blocks{
				{Text: "Acme Ltd"}, {Text: "Law", Heading: 1}, {Text: "Scope", Heading: 2}, {Text: "a"},
				{Text: "Fees", Heading: 1}, {Text: "b"},
			}, words, 64,
			[]string{"Acme Ltd\nLaw\nScope\na", "Fees\nb"},
		},
		"nothing crosses a page": {
			blocks{{Text: "One", Heading: 1, Page: 1}, {Text: "a", Page: 1}, {Text: "b", Page: 2}}, words, 8,
			[]string{"One\na", "b"},
		},
		"rows are whole, under their heads": {
			blocks{
				{Text: "\tB", Row: true}, {Text: "a a\tb b", Row: true, Columns: "\tB"},
				{Text: "c. C\td d", Row: true, Columns: "\tB"}, {Text: "e\tf", Row: true, Columns: "\tB"},
			}, words, 8,
			[]string{"\tB\na a\tb b", "\tB\nc. C\td d\ne\tf"},
		},
		"heads give way to a long row": {
			blocks{{Text: "a b c d e f\tg", Row: true, Columns: "A\tB"}}, words, 8,
			[]string{"A\na b c d e f\tg"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, c := range chunk.Split(c.blocks, c.count, c.limit) {
				got = append(got, c.Content)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("\n got %q\nwant %q", got, c.want)
			}
		})
	}
}

func TestARunWithoutSpacesIsCutEvenIfItCountsAsOneToken(t *testing.T) {
	total := 0
	for _, c := range chunk.Split(blocks{{Text: strings.Repeat("x", 50_000)}}, words, 254) {
		if total += len(c.Content); len(c.Content) > 254*12 {
			t.Errorf("a chunk has %d bytes", len(c.Content))
		}
	}
	if total < 50_000 || total > 55_000 {
		t.Errorf("the chunks hold %d bytes of 50,000", total)
	}
}

func TestEachByteIsCountedOnlyAFewTimes(t *testing.T) {
	for _, unit := range []string{"x", "word ", "A sentence. ", "line\n", "日本語", " \n."} {
		text, counted := strings.Repeat(unit, 5_000), 0
		chunk.Split(blocks{{Text: text}}, func(s string) int { counted += len(s); return len(s)/4 + 1 }, 254)
		if counted > 6*len(text) {
			t.Errorf("%q: counted %d bytes of %d", unit, counted, len(text))
		}
	}
}

var tokenizers = map[string]func(string) int{
	"words":               words,
	"characters":          func(s string) int { return (utf8.RuneCountInString(s) + 3) / 4 },
	"more than its parts": func(s string) int { return words(s) + words(s)*words(s)/8 },
}

func TestAnyTextStaysWithinTheLimit(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`([a-zA-Z日.。!]{1,30}[ \n\t]?){0,30}`))
	block := rapid.Custom(func(t *rapid.T) document.Block {
		return document.Block{
			Text: text.Draw(t, "text"), Heading: rapid.IntRange(0, 3).Draw(t, "heading"),
			Row: rapid.Bool().Draw(t, "row"), Columns: text.Draw(t, "columns"),
		}
	})
	for name, count := range tokenizers {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			limit := rapid.IntRange(1, 80).Draw(t, "limit")
			for _, c := range chunk.Split(rapid.SliceOfN(block, 0, 6).Draw(t, "blocks"), count, limit) {
				if count(c.Content) > limit || strings.TrimSpace(c.Content) == "" || !utf8.ValidString(c.Content) {
					t.Fatalf("chunk %q has %d tokens", c.Content, count(c.Content))
				}
			}
		}))
	}
}

// Every word is unique and names its page, so it can be followed into the chunks.
func TestWordsKeepTheirOrderAndPageAndShortBlocksStayWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(8, 64).Draw(t, "limit")
		var in blocks
		var all []string
		for page := 1; page <= 3; page++ {
			for range rapid.IntRange(0, 6).Draw(t, "blocks") {
				b := rapid.SampledFrom(blocks{{}, {Heading: 1}, {Heading: 2}, {Row: true}}).Draw(t, "kind")
				for range rapid.IntRange(1, 2*limit).Draw(t, "words") {
					all = append(all, fmt.Sprintf("P%dw%d", page, len(all)))
					b.Text += all[len(all)-1] + rapid.SampledFrom([]string{" ", " ", " ", ". ", "\n"}).Draw(t, "gap")
				}
				b.Text, b.Page = strings.TrimSpace(b.Text), page
				in = append(in, b)
			}
		}
		chunks := chunk.Split(in, words, limit)

		var firstSeen []string
		seen := map[string]bool{}
		for _, c := range chunks {
			for word := range strings.FieldsSeq(strings.ReplaceAll(c.Content, ".", "")) {
				if !strings.HasPrefix(word, fmt.Sprint("P", c.Page)) {
					t.Fatalf("%s is in a chunk of page %d", word, c.Page)
				}
				if !seen[word] {
					firstSeen, seen[word] = append(firstSeen, word), true
				}
			}
		}
		if !slices.Equal(firstSeen, all) {
			t.Fatalf("words came out as %v", firstSeen)
		}
		for _, b := range in {
			fits := words(b.Text) <= limit*3/4 || b.Row && words(b.Text) <= limit
			holds := func(c document.Chunk) bool { return strings.Contains(c.Content, b.Text) }
			if fits && !slices.ContainsFunc(chunks, holds) {
				t.Fatalf("block %q was cut", b.Text)
			}
		}
	})
}

func BenchmarkSplit(b *testing.B) {
	for _, sentences := range []int{1_000, 10_000, 100_000} {
		in := blocks{{Text: strings.Repeat("The quick brown fox jumps over the lazy dog. ", sentences)}}
		b.Run(fmt.Sprint(sentences), func(b *testing.B) {
			b.SetBytes(int64(len(in[0].Text)))
			for b.Loop() {
				chunk.Split(in, words, 254)
			}
		})
	}
}
