package embed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/bide/bide/cmd/bide/internal/service/embed/bert"
	"github.com/bide/bide/cmd/bide/internal/service/embed/hub"
)

// DefaultModel is the model that Load uses unless told otherwise.
const DefaultModel = "sentence-transformers/all-MiniLM-L6-v2"

// DefaultModel is pinned, since the hub's main branch may change: these are its commit and its weights' SHA-256.
const (
	defaultCommit  = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
	defaultWeights = "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"
)

// knownWeights names models by their weights' SHA-256, so that a copy is the same model in any folder.
var knownWeights = map[string]string{
	defaultWeights: DefaultModel,
	"45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1": "intfloat/e5-small-v2",
}

// Options say which model to load.
type Options struct {
	// Model is a folder, or else a name on the Hugging Face hub. The default is [DefaultModel].
	Model string
	// Progress, if set, is told how a download goes. The total is -1 if it is not known.
	Progress func(file string, done, total int64)
}

// Load returns an Embedder that runs a sentence-transformers model of the BERT family in this process.
// A model from the hub is downloaded once. [Unusable] tells whether another try could succeed.
func Load(ctx context.Context, opts Options) (Embedder, error) {
	opts.Model = cmp.Or(opts.Model, DefaultModel)
	model, err := load(ctx, opts)
	if err == nil {
		return model, nil
	}
	if errors.Is(err, errors.ErrUnsupported) {
		err = fmt.Errorf("%w; serve it elsewhere, as with Ollama, and use --embed-url", err)
	}
	return nil, fmt.Errorf("model %s: %w", opts.Model, err)
}

type unusable struct{ error }

func (u unusable) Unwrap() error { return u.error }

// Unusable reports whether an error of [Load] lies in the model itself, and not in the way to the hub.
func Unusable(err error) bool {
	_, is := errors.AsType[unusable](err)
	return is
}

func load(ctx context.Context, opts Options) (*local, error) {
	dir, wantSum := opts.Model, ""
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		commit := ""
		if opts.Model == DefaultModel {
			commit, wantSum = defaultCommit, defaultWeights
		}
		if dir, err = fetch(ctx, opts, commit, wantSum); err != nil {
			return nil, err
		}
	}
	model, err := folder(dir).open(opts.Model, wantSum)
	if err != nil {
		return nil, unusable{err}
	}
	return model, nil
}

// fetch returns the folder in the cache that holds a model from the hub.
func fetch(ctx context.Context, opts Options, commit, weightsSum string) (string, error) {
	if !hub.IsName(opts.Model) {
		return "", unusable{fmt.Errorf("it is neither a folder nor a name on the hub, such as %s", DefaultModel)}
	}
	client, err := hub.FromEnvironment()
	if err != nil {
		return "", err
	}
	client.Progress = opts.Progress
	dir, err := client.Fetch(ctx, opts.Model, commit, hubFiles(weightsSum))
	if rejected, ok := errors.AsType[hub.Rejected](err); ok {
		return "", unusable{rejected}
	} else if errors.Is(err, hub.ErrUnavailable) {
		return "", unusable{err}
	} else if err != nil {
		return "", fmt.Errorf("%w, or give --model a folder that holds the model", err)
	}
	return dir, nil
}

// hubFiles lists what to download, and what to check on the way so as to spare the weights of a model that
// cannot run.
func hubFiles(weightsSum string) []hub.File {
	checkConfig := func(file io.Reader) error {
		data, err := io.ReadAll(file)
		if err == nil {
			_, err = bert.ParseConfig(data)
		}
		return err
	}
	var config bert.Config
	checkDesign := func(dir string) error {
		d, err := folder(dir).design()
		config = d.config
		return err
	}
	checkHeader := func(weights io.Reader) error { return bert.Check(config, weights) }
	return []hub.File{
		{Name: configFile, Peek: checkConfig},
		{Name: modulesFile}, {Name: poolingFile}, {Name: limitFile},
		{Name: promptsFile, Optional: true}, {Name: tokenizerConfigFile}, {Name: tokenizerFile},
		{Name: weightsFile, SHA256: weightsSum, Before: checkDesign, Peek: checkHeader},
	}
}
