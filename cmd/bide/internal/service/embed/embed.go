// Package embed turns text into vectors, with a model that runs in this process ([Load]) or with one behind an
// OpenAI-style endpoint ([NewEndpoint]).
package embed

import (
	"context"
	"math"

	"github.com/bide/bide/cmd/bide/internal/service/embed/kernel"
)

// An Embedder turns texts into vectors of unit length. It is safe for concurrent use.
type Embedder interface {
	// Model identifies the vectors' space. Vectors of two identities must never be compared.
	Model() string
	// Embed returns a vector for each text, in order, however long it is. Concurrent calls share the
	// processor fairly.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	// EmbedQuery embeds a text that someone is waiting for. It does not queue behind calls of Embed.
	// Of a long text it reads only the start.
	EmbedQuery(ctx context.Context, text string) ([]float32, error)
	// Tokens returns the length of text in the model's tokens, without the special ones.
	Tokens(text string) int
	// MaxTokens is the greatest length, as Tokens counts, that the model is sure to read in one piece.
	MaxTokens() int
}

// Dot returns the inner product of two vectors of one length, which for an Embedder's is their cosine.
func Dot(a, b []float32) float32 { return kernel.Dot(a, b) }

// normalize scales v to unit length, and reports whether it has a direction to keep.
func normalize(v []float32) bool {
	length := math.Sqrt(float64(Dot(v, v)))
	if length == 0 || math.IsNaN(length) || math.IsInf(length, 0) {
		return false
	}
	for i := range v {
		v[i] /= float32(length)
	}
	return true
}
