// Package bert runs a BERT encoder in float32, one text at a time, so with no padding tokens and no masks.
package bert

import (
	"fmt"
	"io"
	"sync"

	"github.com/bide/bide/internal/embed/kernel"
)

// A Model is an encoder with its weights. It is safe for concurrent use.
type Model struct {
	config Config
	// The word embeddings are half of a small model, and a text needs few of them, so they stay in the file.
	words      io.ReaderAt
	positions  []float32
	norm       kernel.Norm
	layers     []layer
	workspaces sync.Pool
}

type layer struct {
	project, merge, expand, contract *kernel.Linear
	attentionNorm, outputNorm        kernel.Norm
}

// A workspace is the memory for one text. Each matrix has a row for each token.
type workspace struct {
	state, update, heads, wide kernel.Matrix
	attention                  kernel.Attention
}

// Sum encodes a text and returns the sum of the vectors of its first n tokens.
// The text must have from 1 to Config.Positions tokens.
func (m *Model) Sum(ids []int32, n int) ([]float32, error) {
	w, ok := m.workspaces.Get().(*workspace)
	if !ok {
		w = new(workspace)
	}
	defer m.workspaces.Put(w)

	if err := m.lookUp(w, ids); err != nil {
		return nil, err
	}
	w.heads.Resize(len(ids), m.config.Hidden)
	for _, l := range m.layers {
		m.attend(w, l)
		feedForward(w, l)
	}
	sum := make([]float32, m.config.Hidden)
	for i := range n {
		for j, value := range w.state.Row(i) {
			sum[j] += value
		}
	}
	return sum, nil
}

// lookUp sets the state to the tokens' embeddings.
func (m *Model) lookUp(w *workspace, ids []int32) error {
	hidden := m.config.Hidden
	w.state.Resize(len(ids), hidden)
	w.update.Resize(len(ids), hidden)
	buffer := make([]byte, 4*hidden)
	for i, id := range ids {
		if err := readFloats(w.state.Row(i), m.words, int(id)*hidden, buffer); err != nil {
			return fmt.Errorf("read the embedding of token %d from the model's file: %w", id, err)
		}
		copy(w.update.Row(i), m.positions[i*hidden:])
	}
	m.norm.AddTo(w.state, w.update)
	return nil
}

func (m *Model) attend(w *workspace, l layer) {
	hidden, size := m.config.Hidden, m.config.Hidden/m.config.Heads
	l.project.Apply(&w.wide, w.state)
	for head := 0; head < hidden; head += size {
		q, k, v := w.wide.Columns(head, size), w.wide.Columns(hidden+head, size), w.wide.Columns(2*hidden+head, size)
		w.attention.Apply(w.heads.Columns(head, size), q, k, v)
	}
	l.merge.Apply(&w.update, w.heads)
	l.attentionNorm.AddTo(w.state, w.update)
}

func feedForward(w *workspace, l layer) {
	l.expand.Apply(&w.wide, w.state)
	kernel.GELU(w.wide)
	l.contract.Apply(&w.update, w.wide)
	l.outputNorm.AddTo(w.state, w.update)
}
