package embed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/embed/hub"
)

const tinyModel = "./testdata/tiny" // with the dot, it cannot be taken for a name on the hub

// fetchDefault downloads the default model if need be. It is apart from loading so that only its failure skips.
var fetchDefault = sync.OnceValue(func() error {
	client, err := hub.FromEnvironment()
	if err == nil {
		_, err = client.Fetch(context.Background(), DefaultModel, defaultCommit, hubFiles(defaultWeights))
	}
	return err
})

func mustLoad(t testing.TB, model string) *local {
	t.Helper()
	if model == DefaultModel && testing.Short() {
		t.Skip("needs", model, "which -short leaves out")
	}
	if model == DefaultModel && fetchDefault() != nil {
		t.Skipf("needs %s, which cannot be had: %v", model, fetchDefault())
	}
	embedder, err := Load(t.Context(), Options{Model: model})
	if err != nil {
		t.Fatal(err)
	}
	return embedder.(*local)
}

// A golden is what sentence-transformers made of a text. testdata/golden.py records them.
type golden struct {
	Text   string
	IDs    []int32
	Vector []float32
}

func readGolden(t testing.TB, name string) (cases []golden) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err == nil {
		err = json.Unmarshal(data, &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatalf("%s has no cases: %v", name, err)
	}
	return cases
}

func TestMatchesSentenceTransformers(t *testing.T) {
	for file, model := range map[string]string{"minilm.json": DefaultModel, "tiny.json": tinyModel} {
		t.Run(file, func(t *testing.T) {
			embedder, cases := mustLoad(t, model), readGolden(t, file)
			var texts []string
			for _, c := range cases {
				texts = append(texts, c.Text)
			}
			vectors, err := embedder.Embed(t.Context(), texts)
			if err != nil {
				t.Fatal(err)
			}
			for i, c := range cases {
				if ids := embedder.tokenizer.Encode(c.Text, embedder.MaxTokens()); !slices.Equal(ids, c.IDs) {
					t.Errorf("%.40q: got the ids %v, want %v", c.Text, ids, c.IDs)
				}
				if got := min(embedder.Tokens(c.Text), embedder.MaxTokens()); got != len(c.IDs)-2 {
					t.Errorf("%.40q: counted %d tokens, want %d", c.Text, got, len(c.IDs)-2)
				}
				for j, want := range c.Vector {
					// Close enough for a cosine above 0.9999999.
					if difference := vectors[i][j] - want; !(-1e-5 < difference && difference < 1e-5) {
						t.Fatalf("%.40q: value %d is %g, want %g", c.Text, j, vectors[i][j], want)
					}
				}
				if query, err := embedder.EmbedQuery(t.Context(), c.Text); !slices.Equal(query, vectors[i]) {
					t.Errorf("%.40q: as a query it has another vector (%v)", c.Text, err)
				}
			}
		})
	}
}

// An edit changes a file of a model; one that returns nil deletes it.
type edit func([]byte) []byte

func flipBit(data []byte) []byte {
	data[len(data)/2] ^= 1
	return data
}

func remove([]byte) []byte { return nil }

func replace(old, with string) edit {
	return func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(old), []byte(with)) }
}

func rewrite(content string) edit { return func([]byte) []byte { return []byte(content) } }

// editedTiny returns a folder with a changed copy of the tiny model.
func editedTiny(t *testing.T, edits map[string]edit) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "tiny")
	if err := os.CopyFS(dir, os.DirFS(tinyModel)); err != nil {
		t.Fatal(err)
	}
	for name, change := range edits {
		path := filepath.Join(dir, name)
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if data = change(data); data == nil {
			err = os.Remove(path)
		} else {
			err = os.WriteFile(path, data, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLoadRefusesWithTheCause(t *testing.T) {
	for _, c := range []struct {
		file string
		edit edit
		want string
	}{
		{configFile, remove, "as sentence-transformers saves it"},
		{configFile, replace(`"bert"`, `"mpnet"`), `"mpnet", not "bert": unsupported operation; serve it`},
		{configFile, replace(`"gelu"`, `"relu"`), "hidden_act"},
		{configFile, replace(`"num_attention_heads": 2`, `"num_attention_heads": 4`), "multiples of 32"},
		{configFile, replace(`"num_attention_heads"`, `"heads"`), "sizes is missing"},
		{configFile, replace(`"num_hidden_layers": 2`, `"num_hidden_layers": 3`), "no tensor encoder.layer.2"},
		{configFile, replace(`"intermediate_size": 32`, `"intermediate_size": 64`), "has shape [32 64]"},
		{tokenizerFile, rewrite(`{"model": {"type": "Unigram", "vocab": [["a", 0]]}}`), "not BERT's WordPiece"},
		{tokenizerFile, replace("[SEP]", "</s>"), `lacks "[SEP]"`},
		{modulesFile, replace("pooling.Pooling", "dense.Dense"), `"Dense" module`},
		{poolingFile, replace(`"cls"`, `"max"`), `pooling is by ["max"]`},
		{poolingFile, rewrite(`{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": true}`), "not mean or cls"},
		{poolingFile, remove, "1_Pooling"},
		{limitFile, rewrite(`{"max_seq_length": 2}`), "no room for text"},
		{limitFile, rewrite(`{`), limitFile},
		{weightsFile, rewrite("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"},
		{weightsFile, rewrite(""), "not a safetensors file"},
		{weightsFile, func(data []byte) []byte { return data[:len(data)/2] }, "cut short"},
		{weightsFile, replace(`"F32"`, `"F16"`), "not float32"},
	} {
		_, err := Load(t.Context(), Options{Model: editedTiny(t, map[string]edit{c.file: c.edit})})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q in it", err, c.want)
		}
	}
	_, err := Load(t.Context(), Options{Model: "./missing"})
	if err == nil || !strings.Contains(err.Error(), "neither") {
		t.Errorf("a missing folder: got %v", err)
	}
}

func TestIdentityAndLimitFollowTheFiles(t *testing.T) {
	original := mustLoad(t, tinyModel).Model()
	for name, c := range map[string]struct {
		edits     map[string]edit
		same      bool
		maxTokens int
	}{
		"copy":          {nil, true, 46},
		"trained limit": {map[string]edit{limitFile: rewrite(`{"max_seq_length": 20}`)}, true, 18},
		"no limit":      {map[string]edit{tokenizerConfigFile: replace("48", "1e30")}, true, 62},
		"bare encoder":  {map[string]edit{modulesFile: remove, poolingFile: remove, limitFile: remove}, false, 46},
		"other weights": {map[string]edit{weightsFile: flipBit}, false, 46},
	} {
		embedder := mustLoad(t, editedTiny(t, c.edits))
		if (embedder.Model() == original) != c.same || embedder.MaxTokens() != c.maxTokens {
			t.Errorf("%s: got %s with %d tokens", name, embedder.Model(), embedder.MaxTokens())
		}
	}
}

func TestLoadFromTheHub(t *testing.T) {
	files := http.FileServer(http.Dir(tinyModel))
	mux := http.NewServeMux()
	mux.Handle("/owner/tiny/resolve/main/", http.StripPrefix("/owner/tiny/resolve/main", files))
	mux.Handle("/"+DefaultModel+"/resolve/main/", http.StripPrefix("/"+DefaultModel+"/resolve/main", files))
	server := httptest.NewServer(mux)
	defer server.Close()
	cache := t.TempDir()
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HUB_CACHE", cache)
	t.Setenv("HF_HUB_OFFLINE", "")

	if got, want := mustLoad(t, "owner/tiny").Model(), mustLoad(t, tinyModel).Model(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := Load(t.Context(), Options{}); err == nil || !strings.Contains(err.Error(), "SHA-256") {
		t.Errorf("other weights under the default's name: got %v", err)
	}
	planted := filepath.Join(cache, "models--sentence-transformers--all-MiniLM-L6-v2")
	tiny := os.DirFS(filepath.Join(cache, "models--owner--tiny"))
	if err := errors.Join(os.RemoveAll(planted), os.CopyFS(planted, tiny)); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(t.Context(), Options{}); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("other weights in the default's cache: got %v", err)
	}
}
