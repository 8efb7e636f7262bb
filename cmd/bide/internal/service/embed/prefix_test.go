package embed

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bide/bide/internal/testkit"
)

func TestE5IsKnownByName(t *testing.T) {
	for name, want := range map[string]bool{
		"intfloat/e5-small-v2":                      true,
		"intfloat/multilingual-e5-large":            true,
		"./models/E5_base/":                         true,
		"jeffh/intfloat-multilingual-e5-large:q8_0": true,
		"intfloat/multilingual-e5-large-instruct":   false,
		"intfloat/e5-mistral-7b-instruct":           false,
		"e5-small-trials/minilm":                    false,
		"owner/table5-small":                        false,
		DefaultModel:                                false,
	} {
		if got := prefixesByName(name); (got != prefixes{}) != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestPrefixesAreAddedAndChangeTheIdentity(t *testing.T) {
	plain := mustLoad(t, tinyModel)
	named := filepath.Join(t.TempDir(), "e5-small")
	if err := os.CopyFS(named, os.DirFS(tinyModel)); err != nil {
		t.Fatal(err)
	}
	declaring := func(prompts string) string {
		return editedTiny(t, map[string]edit{promptsFile: rewrite(`{"prompts": ` + prompts + `}`)})
	}
	for dir, want := range map[string]prefixes{
		named: {"query: ", "passage: "},
		declaring(`{"query": "Q ", "document": "", "passage": "P "}`): {"Q ", "P "},
		declaring(`{"query": "Find: "}`):                              {"Find: ", ""},
	} {
		l := mustLoad(t, dir)
		if !slices.Equal(mustEmbedQuery(t, l, "tide"), mustEmbedQuery(t, plain, want.query+"tide")) ||
			!slices.Equal(mustEmbed(t, l, "tide"), mustEmbed(t, plain, want.passage+"tide")) {
			t.Errorf("%q: the vectors are not those of the prefixed text", want)
		}
		if got := l.MaxTokens() + l.Tokens(want.passage); got != plain.MaxTokens() {
			t.Errorf("%q: a chunk and its prefix may have %d tokens", want, got)
		}
		unprefixed := filepath.Base(dir) + plain.Model()[len("tiny"):]
		if (l.Model() == unprefixed) != (want.passage == "") {
			t.Errorf("%q: the identity is %s", want, l.Model())
		}
	}
}

func TestAnEndpointsE5GetsItsPrefixes(t *testing.T) {
	var sent []string
	client := testkit.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		texts := inputs(t, r)
		sent = append(sent, texts...)
		countLetters(texts)(w, r)
	}))
	e := newEndpoint("http://models.test/v1", "multilingual-e5-large", "", client)
	mustEmbed(t, e, "a")
	mustEmbedQuery(t, e, "b")
	if !slices.Equal(sent, []string{"passage: a", "query: b"}) || e.Model() == e.model+"@"+e.api.Address() {
		t.Errorf("%s sent %q", e.Model(), sent)
	}
}
