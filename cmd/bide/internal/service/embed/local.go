package embed

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
)

// cores is read before main can raise GOMAXPROCS to keep threads free for the network.
var cores = runtime.GOMAXPROCS(0)

// local runs a model in this process, a text to a core.
type local struct {
	identity  string
	tokenizer tokenizer
	encode    func(ids []int32, cores func() int) ([]float32, error)

	limit                      int // of a prefix and a text together, in tokens
	queryPrefix, passagePrefix []int32

	// Queries have workers of their own, so they start at once, and a flood of them cannot halt documents.
	documents, queries *pool
}

func (l *local) Model() string          { return l.identity }
func (l *local) Tokens(text string) int { return l.tokenizer.Count(text) }
func (l *local) MaxTokens() int         { return l.limit - len(l.passagePrefix) }

func (l *local) EmbedQuery(ctx context.Context, text string) (vector []float32, err error) {
	err = l.queries.run(ctx, 1, func(int) (err error) {
		ids := l.tokenizer.Encode(text)
		vector, err = l.vector(l.queryPrefix, ids[:min(len(ids), l.limit-len(l.queryPrefix))], l.queries)
		return err
	})
	if err != nil {
		return nil, err
	}
	return vector, nil
}

func (l *local) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	// The longest go first, so that the cores finish together.
	order := make([]int, len(texts))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(len(texts[j]), len(texts[i])) })

	vectors := make([][]float32, len(texts))
	err := l.documents.run(ctx, len(texts), func(turn int) (err error) {
		i := order[turn]
		vectors[i], err = l.vector(l.passagePrefix, l.tokenizer.Encode(texts[i]), l.documents)
		return err
	})
	if err != nil {
		return nil, err
	}
	return vectors, nil
}

// vector embeds a text's tokens. A chunk that was cut for another model, or before this one had arrived, may be
// too long for it. That is read in equal parts, and has their mean.
func (l *local) vector(prefix, ids []int32, workers *pool) (sum []float32, err error) {
	first, last := l.tokenizer.Ends()
	room := l.limit - len(prefix)
	parts := max(1, (len(ids)+room-1)/room)
	for part := range parts {
		text := ids[part*len(ids)/parts : (part+1)*len(ids)/parts]
		vector, err := l.encode(slices.Concat([]int32{first}, prefix, text, []int32{last}), workers.share)
		if err != nil {
			return nil, err
		}
		for i, value := range sum {
			vector[i] += value
		}
		sum = vector
	}
	if !normalize(sum) {
		return nil, errors.New("the model gave a vector that is not a number: its weights are damaged")
	}
	return sum, nil
}
