package document

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestParsePath(t *testing.T) {
	for given, want := range map[string]string{ // "" for a refusal
		"team/travel.md":               "team/travel.md",
		"./team/":                      "team",
		"/.//.hidden":                  ".hidden",
		"cafe\u0301/50% off.txt":       "café/50% off.txt",
		"caf\xe9\x1b\n.txt":            "caf%E9%1B%0A.txt",
		"":                             "",
		"a//b":                         "",
		"a/../b":                       "",
		strings.Repeat("x", MaxPath+1): "",
	} {
		if got, err := ParsePath(given); got != want || Refused(err, Invalid) != (want == "") {
			t.Errorf("ParsePath(%.40q) = %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestACleanPathIsTextAndStaysAsItIs(t *testing.T) {
	pieces := []string{"/", ".", "e", "\u0301", "\x00", "\u0085", "\xcc", "\x81", "%", " "}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var drawn strings.Builder
		for range random.IntN(8) {
			drawn.WriteString(pieces[random.IntN(len(pieces))])
		}
		path := drawn.String()
		clean := CleanPath(path)
		if CleanPath(clean) != clean || !utf8.ValidString(clean) || strings.ContainsFunc(clean, unicode.IsControl) {
			t.Fatalf("%q becomes %q, and then %q", path, clean, CleanPath(clean))
		}
	}
}
