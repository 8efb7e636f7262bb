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
	"sync/atomic"
	"testing"
)

const tinyModel = "./testdata/tiny" // with the dot, it cannot be taken for a name on the hub

const (
	multilingualModel = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
	e5Model           = "intfloat/e5-small-v2"
)

// fetchDefault downloads the default model if need be. It is apart from loading so that only its failure skips.
var fetchDefault = sync.OnceValue(func() error {
	_, err := fetch(context.Background(), Options{Model: DefaultModel}, defaultCommit, defaultWeights)
	return err
})

func mustLoad(t testing.TB, model string) *local {
	t.Helper()
	if (model == multilingualModel || model == e5Model) && os.Getenv("BIDE_TEST_LARGE_MODELS") == "" {
		t.Skip("needs", model, "which BIDE_TEST_LARGE_MODELS=1 downloads")
	}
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
	Vector []float32 // or its first values
	Query  []float32 // if as a query it has another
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
	unigram, err := os.ReadFile("unigram/testdata/tokenizer.json")
	if err != nil {
		t.Fatal(err)
	}
	for file, model := range map[string]string{
		"minilm.json":       DefaultModel,
		"multilingual.json": multilingualModel,
		"e5.json":           e5Model,
		"tiny.json":         tinyModel,
		"tiny-unigram.json": editedTiny(t, map[string]edit{tokenizerFile: rewrite(string(unigram))}),
	} {
		t.Run(file, func(t *testing.T) {
			embedder := mustLoad(t, model)
			for _, c := range readGolden(t, file) {
				c.check(t, embedder)
			}
		})
	}
}

func (c golden) check(t *testing.T, embedder *local) {
	ids := embedder.tokenizer.Encode(c.Text)
	if got := embedder.Tokens(c.Text); got != len(ids) {
		t.Errorf("%.40q: counted %d tokens, but it has %d", c.Text, got, len(ids))
	}
	first, last := embedder.tokenizer.Ends()
	got := slices.Concat([]int32{first}, ids[:min(len(ids), embedder.limit)], []int32{last})
	if !slices.Equal(got, c.IDs) {
		t.Errorf("%.40q: got the ids %v, want %v", c.Text, got, c.IDs)
	}
	if c.Query == nil {
		c.Query = c.Vector
	}
	if got := mustEmbedQuery(t, embedder, c.Text)[:len(c.Query)]; !alike(got, c.Query) {
		t.Errorf("%.40q: as a query, got %v, want %v", c.Text, got, c.Query)
	}
	if len(ids) > embedder.MaxTokens() {
		return // sentence-transformers drops the rest of a passage
	}
	if got := mustEmbed(t, embedder, c.Text)[:len(c.Vector)]; !alike(got, c.Vector) {
		t.Errorf("%.40q: got %v, want %v", c.Text, got, c.Vector)
	}
}

// alike is close enough for a cosine above 0.9999999.
func alike(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return -1e-5 < x-y && x-y < 1e-5 })
}

func mustEmbed(t *testing.T, embedder Embedder, text string) []float32 {
	t.Helper()
	vectors, err := embedder.Embed(t.Context(), []string{text})
	if err != nil {
		t.Fatal(err)
	}
	return vectors[0]
}

func mustEmbedQuery(t *testing.T, embedder Embedder, text string) []float32 {
	t.Helper()
	vector, err := embedder.EmbedQuery(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	return vector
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
		{tokenizerFile, rewrite(`{"model": {"type": "BPE", "vocab": {"a": 0}}}`), "not BERT's WordPiece"},
		{promptsFile, rewrite(`{"prompts": {"query": "` + strings.Repeat("a ", 46) + `"}}`), "prefixes leave no room"},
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
		if !Unusable(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q in it", err, c.want)
		}
	}
	_, err := Load(t.Context(), Options{Model: "./missing"})
	if !Unusable(err) || !strings.Contains(err.Error(), "neither") {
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

// useHub has models downloaded from hub into a new cache, which it returns.
func useHub(t *testing.T, hub http.HandlerFunc) (cache string) {
	server := httptest.NewServer(hub)
	t.Cleanup(server.Close)
	cache = t.TempDir()
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HUB_CACHE", cache)
	t.Setenv("HF_HUB_OFFLINE", "")
	return cache
}

// serving gives the model in dir under any name, on the main branch.
func serving(dir string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, file, ok := strings.Cut(r.URL.Path, "/resolve/main/"); ok {
			http.ServeFileFS(w, r, os.DirFS(dir), file)
		} else {
			http.NotFound(w, r)
		}
	}
}

func TestAModelThatCannotRunIsRefusedBeforeItsWeights(t *testing.T) {
	for _, c := range []struct {
		file string
		edit edit
		want string
	}{
		{configFile, replace(`"bert"`, `"mpnet"`), "--embed-url"},
		{configFile, remove, "404"},
		{tokenizerFile, rewrite(`{"model": {"type": "BPE"}}`), "--embed-url"},
		{modulesFile, replace("pooling.Pooling", "dense.Dense"), `"Dense" module`},
		{poolingFile, replace(`"cls"`, `"max"`), "not mean or cls"},
		{weightsFile, replace(`"F32"`, `"F16"`), "not float32"},
		{weightsFile, replace("output.LayerNorm.bias", "output.LayerNorm.beta"), "no tensor"},
	} {
		dir := editedTiny(t, map[string]edit{c.file: c.edit})
		useHub(t, serving(dir))
		_, err := Load(t.Context(), Options{Model: "owner/tiny", Progress: func(file string, _, _ int64) {
			if file == weightsFile {
				t.Errorf("%s: the weights are being downloaded", c.want)
			}
		}})
		if !Unusable(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q in it", err, c.want)
		}
	}
}

func TestABrokenDownloadDoesNotMakeAModelUnusable(t *testing.T) {
	for _, file := range []string{configFile, promptsFile, weightsFile} {
		var broke atomic.Bool
		useHub(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "main/"+file) && !broke.Swap(true) {
				w.Header().Set("Content-Length", "100") // and none of it follows
				return
			}
			serving(tinyModel)(w, r)
		})
		if _, err := Load(t.Context(), Options{Model: "owner/tiny"}); err == nil || Unusable(err) {
			t.Errorf("with %s cut short: got %v", file, err)
		}
		mustLoad(t, "owner/tiny")
	}
}

func TestLoadFromTheHub(t *testing.T) {
	cache := useHub(t, serving(editedTiny(t, map[string]edit{promptsFile: remove})))
	mustLoad(t, "owner/tiny")
	t.Setenv("HF_HUB_OFFLINE", "1") // the file that the model lacks is not asked for again
	if got, want := mustLoad(t, "owner/tiny").Model(), mustLoad(t, tinyModel).Model(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	t.Setenv("HF_HUB_OFFLINE", "")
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
