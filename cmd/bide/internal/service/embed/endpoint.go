package embed

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

const (
	requestTimeout = time.Minute
	queryTimeout   = 10 * time.Second
)

// An endpoint embeds through the OpenAI API.
type endpoint struct {
	service   openai.EmbeddingService
	model     string
	address   string       // the base URL without credentials, fit to be shown
	dimension atomic.Int64 // of the first good reply
}

// NewEndpoint returns an Embedder that calls an OpenAI-style API, whose base URL usually ends in /v1. It sends
// apiKey, if there is one, and nothing from the OPENAI_* variables.
//
// A call makes one request, unless the input is refused and has to be split. Retrying is the caller's
// business: see [Permanent] and [RetryAfter].
func NewEndpoint(baseURL, model, apiKey string) Embedder {
	return newEndpoint(baseURL, model, apiKey, http.DefaultClient)
}

func newEndpoint(baseURL, model, apiKey string, client *http.Client) *endpoint {
	// Unlike openai.NewClient, a service made by itself does not read the environment.
	e := &endpoint{model: model, service: openai.NewEmbeddingService(
		option.WithBaseURL(baseURL),
		option.WithAPIKey(apiKey),
		option.WithHTTPClient(client),
		option.WithMaxRetries(0),
	)}
	if u, err := url.Parse(baseURL); err == nil {
		u.User, u.RawQuery = nil, ""
		e.address = strings.TrimRight(u.String(), "/")
	}
	return e
}

// Model includes the address, since some servers answer to any name with whatever model they hold.
func (e *endpoint) Model() string        { return e.model + "@" + e.address }
func (*endpoint) Tokens(text string) int { return EstimateTokens(text) }
func (*endpoint) MaxTokens() int         { return DefaultMaxTokens }

func (e *endpoint) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	vectors, err := e.request(ctx, texts, requestTimeout)
	if refusesInput(err) {
		return e.embedInParts(ctx, texts, err)
	}
	return vectors, err
}

func (e *endpoint) EmbedQuery(ctx context.Context, text string) ([]float32, error) {
	vectors, err := e.request(ctx, []string{text}, queryTimeout)
	for refusesInput(err) && canHalve(text) {
		text, _ = halve(text) // a local model, too, reads only the start of a long query
		vectors, err = e.request(ctx, []string{text}, queryTimeout)
	}
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (e *endpoint) request(ctx context.Context, texts []string, timeout time.Duration) ([][]float32, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var resp *http.Response
	reply, err := e.service.New(limited, openai.EmbeddingNewParams{
		Model: e.model,
		Input: openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: texts},
	}, option.WithResponseInto(&resp))

	failure := &endpointError{address: e.address}
	switch {
	case err == nil:
		vectors, err := e.vectors(reply, len(texts))
		if err == nil {
			return vectors, nil
		}
		failure.reason = err.Error()
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		failure.reason = fmt.Sprintf("did not answer within %v", timeout)
	case resp == nil:
		failure.reason = fmt.Sprintf("cannot be reached (%v): check that it runs, and --embed-url", err)
	case resp.StatusCode < http.StatusBadRequest:
		failure.reason = "sent a reply that is not a list of embeddings: check that --embed-url ends in /v1"
	default:
		failure.readRefusal(resp)
	}
	return nil, failure
}

// vectors checks a reply to n texts and puts it in their order.
func (e *endpoint) vectors(reply *openai.CreateEmbeddingResponse, n int) ([][]float32, error) {
	var items []openai.Embedding
	if reply != nil {
		items = reply.Data
	}
	if len(items) != n {
		return nil, fmt.Errorf("sent %d vectors for %d texts", len(items), n)
	}
	// Some servers leave the indexes out, or at 0, and answer in order.
	indexed := slices.ContainsFunc(items, func(item openai.Embedding) bool { return item.Index != 0 })
	size := len(items[0].Embedding)
	vectors := make([][]float32, n)
	for i, item := range items {
		if indexed {
			i = int(item.Index)
		}
		if i < 0 || i >= n || vectors[i] != nil {
			return nil, fmt.Errorf("sent a vector with the index %d, which is repeated or out of range", i)
		}
		for _, value := range item.Embedding {
			vectors[i] = append(vectors[i], float32(value))
		}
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
