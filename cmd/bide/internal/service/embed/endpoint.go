package embed

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/openai"
)

const (
	requestTimeout = time.Minute
	queryTimeout   = 10 * time.Second
)

// An endpoint embeds through the OpenAI API.
type endpoint struct {
	api       *openai.Client
	model     string
	prefixes  prefixes
	limiter   *limiter
	dimension atomic.Int64 // of the first good reply
}

// NewEndpoint returns an Embedder that calls an OpenAI-style API, whose base URL usually ends in /v1. It sends
// apiKey, if there is one, and nothing from the OPENAI_* variables.
//
// A call makes one request, unless the input is refused and has to be split. Retrying is the caller's
// business: see [Permanent] and [RetryAfter]. Calls of Embed wait for their turn if the endpoint serves few at once.
func NewEndpoint(baseURL, model, apiKey string) Embedder {
	return newEndpoint(baseURL, model, apiKey, http.DefaultClient)
}

func newEndpoint(baseURL, model, apiKey string, client *http.Client) *endpoint {
	api := openai.NewClient(baseURL, apiKey, client)
	return &endpoint{api: api, model: model, prefixes: prefixesByName(model), limiter: newLimiter()}
}

// Model includes the address, since some servers answer to any name with whatever model they hold.
func (e *endpoint) Model() string        { return e.model + "@" + e.api.Address() + e.prefixes.mark() }
func (*endpoint) Tokens(text string) int { return EstimateTokens(text) }
func (*endpoint) MaxTokens() int         { return DefaultMaxTokens }

func (e *endpoint) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	vectors, err := e.requestBatch(ctx, texts)
	if refusesInput(err) {
		return e.embedInParts(ctx, texts, err)
	}
	return vectors, err
}

func (e *endpoint) EmbedQuery(ctx context.Context, text string) ([]float32, error) {
	vectors, err := e.requestQuery(ctx, text)
	for refusesInput(err) && canHalve(text) {
		text, _ = halve(text) // a local model, too, reads only the start of a long query
		vectors, err = e.requestQuery(ctx, text)
	}
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (e *endpoint) requestBatch(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	size := 0
	passages := make([]string, len(texts))
	for i, text := range texts {
		size += len(text)
		passages[i] = e.prefixes.passage + text
	}
	err = e.limiter.do(ctx, size, func(limited context.Context) error {
		vectors, err = e.request(ctx, limited, passages)
		return err
	})
	return vectors, err
}

func (e *endpoint) requestQuery(ctx context.Context, text string) ([][]float32, error) {
	limited, cancel := context.WithTimeoutCause(ctx, queryTimeout, fmt.Errorf("did not answer within %v", queryTimeout))
	defer cancel()
	return e.request(ctx, limited, []string{e.prefixes.query + text})
}

// request tells the end of limited, which is the endpoint's fault, from that of its parent ctx.
func (e *endpoint) request(ctx, limited context.Context, texts []string) ([][]float32, error) {
	items, err := e.api.Embed(limited, e.model, texts)
	var vectors [][]float32
	switch {
	case err == nil:
		vectors, err = e.vectors(items, len(texts))
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		err = context.Cause(limited)
	}
	if err != nil {
		return nil, &endpointError{address: e.api.Address(), cause: err}
	}
	return vectors, nil
}

// vectors checks a reply to n texts and puts it in their order.
func (e *endpoint) vectors(items []openai.Embedding, n int) ([][]float32, error) {
	if len(items) != n {
		return nil, fmt.Errorf("sent %d vectors for %d texts", len(items), n)
	}
	// Some servers leave the indexes out, or at 0, and answer in order.
	indexed := slices.ContainsFunc(items, func(item openai.Embedding) bool { return item.Index != 0 })
	size := len(items[0].Vector)
	vectors := make([][]float32, n)
	for i, item := range items {
		if indexed {
			i = item.Index
		}
		if i < 0 || i >= n || vectors[i] != nil {
			return nil, fmt.Errorf("sent a vector with the index %d, which is repeated or out of range", i)
		}
		vectors[i] = item.Vector
		if !normalize(vectors[i]) {
			return nil, errors.New("sent an empty vector: check that --embed-model is an embedding model")
		}
		if len(vectors[i]) != size {
			return nil, fmt.Errorf("sent vectors of %d and of %d dimensions in one reply", size, len(vectors[i]))
		}
	}
	e.dimension.CompareAndSwap(0, int64(size))
	if want := e.dimension.Load(); int64(size) != want {
		return nil, fmt.Errorf("sent vectors of %d dimensions after ones of %d: if its model has changed, "+
			"restart with the new name in --embed-model", size, want)
	}
	return vectors, nil
}
