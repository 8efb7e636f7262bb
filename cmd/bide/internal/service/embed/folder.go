package embed

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/embed/bert"
)

// The files of a model, as sentence-transformers saves it.
const (
	configFile          = "config.json"
	weightsFile         = "model.safetensors"
	tokenizerFile       = "tokenizer.json"
	tokenizerConfigFile = "tokenizer_config.json"
	limitFile           = "sentence_bert_config.json"
	modulesFile         = "modules.json"
	poolingFile         = "1_Pooling/config.json"
	promptsFile         = "config_sentence_transformers.json"
)

// A folder holds a model.
type folder string

// A design is all of a model but its weights.
type design struct {
	config    bert.Config
	tokenizer tokenizer
	limit     int // in tokens, without the special ones
	pooling   string
	prefixes  prefixes
}

// design reads the small files.
func (f folder) design() (d design, err error) {
	if d.config, err = parse(f, configFile, bert.ParseConfig); err != nil {
		return d, err
	}
	if d.tokenizer, err = parse(f, tokenizerFile, parseTokenizer); err != nil {
		return d, err
	}
	if d.limit, err = f.limit(d.config); err != nil {
		return d, err
	}
	if d.pooling, err = f.pooling(); err != nil {
		return d, err
	}
	d.prefixes, err = f.declaredPrefixes()
	return d, err
}

// open loads the model. If wantSum is set, the weights must have that SHA-256.
func (f folder) open(name, wantSum string) (*local, error) {
	d, err := f.design()
	if err != nil {
		return nil, err
	}
	model, sum, err := f.weights(d.config, wantSum)
	if err != nil {
		return nil, f.blame(weightsFile, err)
	}
	name = cmp.Or(knownWeights[sum], name)
	prefixes, pooling := cmp.Or(d.prefixes, prefixesByName(name)), d.pooling
	l := &local{
		identity:  fmt.Sprintf("%s@%.12s/%s%s", filepath.Base(name), sum, pooling, prefixes.mark()),
		tokenizer: d.tokenizer,
		encode: func(ids []int32, cores func() int) ([]float32, error) {
			if pooling == "cls" {
				return model.Sum(ids, 1, cores)
			}
			return model.Sum(ids, len(ids), cores) // the mean has the same direction
		},
		limit:         d.limit,
		queryPrefix:   d.tokenizer.Encode(prefixes.query),
		passagePrefix: d.tokenizer.Encode(prefixes.passage),
		documents:     &pool{cores: cores},
		queries:       &pool{cores: cores},
	}
	if max(len(l.queryPrefix), len(l.passagePrefix)) >= l.limit {
		return nil, fmt.Errorf("its prefixes leave no room for text: mend %s", f.path(promptsFile))
	}
	return l, nil
}

// weights loads the encoder, which keeps the file open, and returns the file's SHA-256.
func (f folder) weights(config bert.Config, wantSum string) (_ *bert.Model, sum string, err error) {
	file, err := os.Open(f.path(weightsFile))
	if err != nil {
		return nil, "", err
	}
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return nil, "", err
	}
	if sum = hex.EncodeToString(hash.Sum(nil)); wantSum != "" && sum != wantSum {
		return nil, "", errors.New("it is damaged: delete it, and it will be downloaded again")
	}
	model, err := bert.Load(config, io.NewSectionReader(file, 0, size))
	return model, sum, err
}

// limit finds the length that the model was trained for. The one in tokenizer.json is often wrong.
func (f folder) limit(config bert.Config) (int, error) {
	var limits struct {
		Trained   float64 `json:"max_seq_length"`
		Tokenizer float64 `json:"model_max_length"` // 1e30 stands for none
	}
	for _, name := range []string{limitFile, tokenizerConfigFile} {
		if err := f.decode(name, &limits); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
	}
	positions := float64(config.Positions)
	limit := int(min(cmp.Or(limits.Trained, limits.Tokenizer, positions), positions))
	if limit <= specialTokens {
		return 0, fmt.Errorf("its limit of %d tokens leaves no room for text: mend %s", limit, f.path(limitFile))
	}
	return limit - specialTokens, nil
}

// pooling returns how the tokens' vectors become one: "mean" or "cls".
func (f folder) pooling() (string, error) {
	var modules []struct{ Type string }
	if err := f.decode(modulesFile, &modules); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	for _, module := range modules {
		kind := module.Type[strings.LastIndex(module.Type, ".")+1:]
		if kind != "Transformer" && kind != "Pooling" && kind != "Normalize" {
			return "", f.blame(modulesFile, fmt.Errorf("it has a %q module: %w", kind, errors.ErrUnsupported))
		}
	}

	var settings map[string]any
	if err := f.decode(poolingFile, &settings); modules == nil && errors.Is(err, fs.ErrNotExist) {
		return "mean", nil // as sentence-transformers does for a bare encoder
	} else if err != nil {
		return "", err
	}
	var modes []string
	for key, value := range settings {
		if key == "pooling_mode" {
			modes = append(modes, fmt.Sprint(value))
		} else if mode, ok := strings.CutPrefix(key, "pooling_mode_"); ok && value == true { // the older form
			modes = append(modes, mode)
		}
	}
	switch strings.Join(modes, " ") {
	case "mean", "mean_tokens":
		return "mean", nil
	case "cls", "cls_token":
		return "cls", nil
	}
	return "", f.blame(poolingFile, fmt.Errorf("pooling is by %q, not mean or cls: %w", modes, errors.ErrUnsupported))
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// blame names the file that err is about.
func (f folder) blame(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: the folder must hold the model as sentence-transformers saves it", err)
	}
	return fmt.Errorf("%s: %w", f.path(name), err)
}

func (f folder) decode(name string, into any) error {
	_, err := parse(f, name, func(data []byte) (any, error) { return nil, json.Unmarshal(data, into) })
	return err
}

func parse[T any](f folder, name string, parser func([]byte) (T, error)) (value T, err error) {
	data, err := os.ReadFile(f.path(name))
	if err == nil {
		value, err = parser(data)
	}
	if err != nil {
		return value, f.blame(name, err)
	}
	return value, nil
}
