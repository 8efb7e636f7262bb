package embed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// Options say which model to load.
type Options struct {
	// Model is a folder, or else a name on the Hugging Face hub. The default is [DefaultModel].
	Model string
	// Progress, if set, is told how a download goes. The total is -1 if it is not known.
	Progress func(file string, done, total int64)
}

// Load returns an Embedder that runs a sentence-transformers model of the BERT family in this process.
// A model from the hub is downloaded once.
func Load(ctx context.Context, opts Options) (Embedder, error) {
	opts.Model = cmp.Or(opts.Model, DefaultModel)
	model, err := load(ctx, opts)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return nil, fmt.Errorf("model %s: %w; serve it elsewhere, as with Ollama, and use --embed-url", opts.Model, err)
	case err != nil:
		return nil, fmt.Errorf("model %s: %w", opts.Model, err)
	}
	return model, nil
}

func load(ctx context.Context, opts Options) (*local, error) {
	if info, err := os.Stat(opts.Model); err == nil && info.IsDir() {
		return folder(opts.Model).open(opts.Model, "")
	}
	if !hub.IsName(opts.Model) {
		return nil, fmt.Errorf("it is neither a folder nor a name on the hub, such as %s", DefaultModel)
	}
	client, err := hub.FromEnvironment()
	if err != nil {
		return nil, err
	}
	client.Progress = opts.Progress
	var commit, wantSum string
	if opts.Model == DefaultModel {
		commit, wantSum = defaultCommit, defaultWeights
	}
	dir, err := client.Fetch(ctx, opts.Model, commit, hubFiles(wantSum))
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w, or give --model a folder that holds the model", err)
	}
	return folder(dir).open(opts.Model, wantSum)
}

// hubFiles lists what to download. The configuration is first, to spare the weights of a model that cannot run.
func hubFiles(weightsSum string) []hub.File {
	check := func(data []byte) error {
		_, err := bert.ParseConfig(data)
		return err
	}
	return []hub.File{
		{Name: configFile, Check: check},
		{Name: modulesFile}, {Name: poolingFile}, {Name: limitFile}, {Name: tokenizerConfigFile},
		{Name: tokenizerFile}, {Name: weightsFile, SHA256: weightsSum},
	}
}
