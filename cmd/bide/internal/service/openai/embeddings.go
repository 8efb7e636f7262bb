package openai

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
)

// maxEmbeddingsReply is over twice the size of 256 vectors of 4,096 numbers, written in full.
const maxEmbeddingsReply = 64 << 20

// ErrNotEmbeddings is a successful reply that is something else, such as a web page.
var ErrNotEmbeddings = errors.New("sent a reply that is not a list of embeddings")

// An Embedding is the vector of one input, as the server sent it.
type Embedding struct {
	Index  int    `json:"index"`
	Vector Vector `json:"embedding"`
}

// A Vector is written in JSON as a list of numbers, or as their bytes in base64.
type Vector []float32

// UnmarshalJSON reads either form.
func (v *Vector) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]float32)(v))
	}
	var raw []byte
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	if len(raw)%4 != 0 {
		return ErrNotEmbeddings
	}
	for number := range slices.Chunk(raw, 4) {
		*v = append(*v, math.Float32frombits(binary.LittleEndian.Uint32(number)))
	}
	return nil
}

// Embed asks once for the vectors of texts.
func (c *Client) Embed(ctx context.Context, model string, texts []string) ([]Embedding, error) {
	res, err := c.post(ctx, "embeddings", map[string]any{"model": model, "input": texts})
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, maxEmbeddingsReply))
	if err != nil {
		return nil, c.unreachable(err)
	}
	var reply struct{ Data []Embedding }
	if json.Unmarshal(body, &reply) != nil {
		return nil, ErrNotEmbeddings
	}
	return reply.Data, nil
}
