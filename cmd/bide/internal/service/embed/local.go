package embed

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/bide/bide/cmd/bide/internal/service/embed/wordpiece"
)

// cores is read before main can raise GOMAXPROCS to keep threads free for the network.
var cores = runtime.GOMAXPROCS(0)

// local runs a model in this process, a text to a core.
type local struct {
	identity  string
	tokenizer *wordpiece.Tokenizer
	maxTokens int
	encode    func(ids []int32, cores func() int) ([]float32, error)

	// Queries have workers of their own, so they start at once, and a flood of them cannot halt documents.
	documents, queries *pool
}

func (l *local) Model() string          { return l.identity }
func (l *local) Tokens(text string) int { return l.tokenizer.Count(text) }
func (l *local) MaxTokens() int         { return l.maxTokens }

func (l *local) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	return l.embed(ctx, l.documents, texts)
}

func (l *local) EmbedQuery(ctx context.Context, text string) ([]float32, error) {
	vectors, err := l.embed(ctx, l.queries, []string{text})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (l *local) embed(ctx context.Context, workers *pool, texts []string) ([][]float32, error) {
	// The longest go first, so that the cores finish together.
	order := make([]int, len(texts))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(len(texts[j]), len(texts[i])) })

	vectors := make([][]float32, len(texts))
	err := workers.run(ctx, len(texts), func(turn int) (err error) {
		i := order[turn]
		vectors[i], err = l.encode(l.tokenizer.Encode(texts[i], l.maxTokens), workers.share)
		if err == nil && !normalize(vectors[i]) {
			return errors.New("the model gave a vector that is not a number: its weights are damaged")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return vectors, nil
}
