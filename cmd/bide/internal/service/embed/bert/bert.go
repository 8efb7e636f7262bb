// Package bert runs a BERT encoder in float32, one text at a time, so with no padding tokens and no masks.
package bert

import (
	"fmt"
	"io"
	"sync"

	"github.com/bide/bide/cmd/bide/internal/service/embed/kernel"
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
	state, update, heads kernel.Matrix
	wide                 kernel.Matrix      // queries, keys and values, or else the feed-forward expansion
	attention            []kernel.Attention // one for each core
}

// Sum encodes a text and returns the sum of the vectors of its first n tokens. The text must have from 1 to
// Config.Positions tokens. Before each step, Sum asks how many cores it may use; the result is the same for any.
func (m *Model) Sum(ids []int32, n int, cores func() int) ([]float32, error) {
	c := m.config
	w, ok := m.workspaces.Get().(*workspace)
	if !ok {
		w = new(workspace)
	}
	defer m.workspaces.Put(w)
	w.state.Resize(len(ids), c.Hidden)
	w.update.Resize(len(ids), c.Hidden)
	w.heads.Resize(len(ids), c.Hidden)
	w.wide.Resize(len(ids), max(3*c.Hidden, c.Intermediate))

	if err := m.lookUp(w, ids); err != nil {
		return nil, err
	}
	parts := func() int { return max(1, min(cores(), len(ids)/tokensPerCore)) }
	for _, l := range m.layers {
		splitRows(len(ids), parts(), func(first, n int) {
			l.project.Apply(w.wide.Rows(first, n), w.state.Rows(first, n))
		})
		m.attend(w, min(parts(), c.Heads))
		splitRows(len(ids), parts(), func(first, n int) { m.feedForward(w, l, first, n) })
	}
	sum := make([]float32, c.Hidden)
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

// attend sets the heads from the queries, keys and values.
func (m *Model) attend(w *workspace, parts int) {
	hidden, size := m.config.Hidden, m.config.Hidden/m.config.Heads
	if len(w.attention) < parts {
		w.attention = make([]kernel.Attention, parts)
	}
	inParallel(parts, func(part int) {
		for head := part * size; head < hidden; head += parts * size {
			w.attention[part].Apply(w.heads.Columns(head, size),
				w.wide.Columns(head, size), w.wide.Columns(hidden+head, size), w.wide.Columns(2*hidden+head, size))
		}
	})
}

// feedForward does all of a layer that follows attention, for n tokens from first on.
func (m *Model) feedForward(w *workspace, l layer, first, n int) {
	state, update := w.state.Rows(first, n), w.update.Rows(first, n)
	l.merge.Apply(update, w.heads.Rows(first, n))
	l.attentionNorm.AddTo(state, update)

	expanded := w.wide.Rows(first, n).Columns(0, m.config.Intermediate)
	l.expand.Apply(expanded, state)
	kernel.GELU(expanded)
	l.contract.Apply(update, expanded)
	l.outputNorm.AddTo(state, update)
}
