package search

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"Owens-Brockway, Inc.":     "owens brockway inc",
		"scientiﬁc ＯＦＦＩＣＥ":         "scientific office",
		"Überlagerung STRAẞE café": "uberlagerung strasse cafe",
		"soft\u00adware a\u200bb":  "software a b",
		"ΟΔΟΣ οδός":                "οδοσ οδοσ",
		"مُحَمَّـد":                "محمد",
		"हिन्दी":                   "हिन्दी",
		"用GPU停车\n区。猫":              "用 gpu 停 停车 车 车区 区 猫",
		"ﾃﾞｰﾀ":                     "デ デー ー ータ タ",
		"한국어":                      "한 한국 국 국어 어",
		`" OR * \x00`:              "or x00",
		strings.Repeat("a", 100):   strings.Repeat("a", maxWordLength),
	} {
		if got := Words(text); got != want {
			t.Errorf("Words(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestTerms(t *testing.T) {
	for query, want := range map[string][]string{
		"What is the lift of a wing? Lift!": {"lift", "wing"},
		"to be or":                          {"to", "be", "or"},
		"停车区":                               {"停车", "车区"},
		"猫 狗":                               {"猫", "狗"},
		"GPU用":                              {"gpu", "用"},
		"?!":                                nil,
	} {
		if got := terms(query); !slices.Equal(got, want) {
			t.Errorf("terms(%q) = %q, want %q", query, got, want)
		}
	}
}

func TestEquivalentTextsHaveTheSameWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		for _, form := range []norm.Form{norm.NFC, norm.NFD, norm.NFKC} {
			if a, b := Words(text), Words(form.String(text)); a != b {
				t.Fatalf("%q and %q", a, b)
			}
		}
	})
}

func TestAnyPartOfARunIsAPhraseOfIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := rapid.SliceOfN(rapid.RuneFrom([]rune("停车区のデータ한국")), 1, 20).Draw(t, "run")
		from := rapid.IntRange(0, len(run)-1).Draw(t, "from")
		part := string(run[from:rapid.IntRange(from+1, len(run)).Draw(t, "to")])
		whole := " " + Words(string(run)) + " "
		if len(terms(part)) == 0 {
			t.Fatal("no terms")
		}
		for _, piece := range append(terms(part), Words(part)) {
			if !strings.Contains(whole, " "+piece+" ") {
				t.Fatalf("%q is not in %q", piece, whole)
			}
		}
	})
}
