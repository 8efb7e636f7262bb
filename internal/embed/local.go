package embed

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide/internal/embed/wordpiece"
)

// cores is read before main can raise GOMAXPROCS to keep threads free for the network.
var cores = runtime.GOMAXPROCS(0)

// local runs a model in this process, a text to a core.
type local struct {
	identity  string
	tokenizer *wordpiece.Tokenizer
	maxTokens int
	encode    func(ids []int32) ([]float32, error)

	// A text holds a place in one of these while it is encoded. Channels serve their senders in turn, and a call
	// has at most one text a core waiting, so calls take turns however many texts they have.
	documents, queries chan struct{}
}

func (l *local) Model() string          { return l.identity }
func (l *local) Tokens(text string) int { return l.tokenizer.Count(text) }
func (l *local) MaxTokens() int         { return l.maxTokens }

func (l *local) EmbedQuery(ctx context.Context, text string) ([]float32, error) {
	return l.embed(ctx, l.queries, text)
}

func (l *local) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	// The longest go first, so that the cores finish together.
	order := make([]int, len(texts))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(len(texts[j]), len(texts[i])) })

	vectors := make([][]float32, len(texts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(l.documents))
	for _, i := range order {
		group.Go(func() (err error) {
			vectors[i], err = l.embed(ctx, l.documents, texts[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return vectors, nil
}

func (l *local) embed(ctx context.Context, places chan struct{}, text string) ([]float32, error) {
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	vector, err := l.encode(l.tokenizer.Encode(text, l.maxTokens))
	if err == nil && !normalize(vector) {
		return nil, errors.New("the model gave a vector that is not a number: its weights are damaged")
	}
	return vector, err
}
