package bert

import (
	"fmt"
	"io"
	"math"

	"github.com/bide/bide/cmd/bide/internal/service/embed/kernel"
)

// Load reads a model from a safetensors file, which must stay open for as long as the model is used.
func Load(config Config, file *io.SectionReader) (*Model, error) {
	tensors, start, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	tensors.data = io.NewSectionReader(file, start, file.Size()-start)
	return load(config, tensors)
}

// Check tells from the header at the start of a safetensors file whether [Load] would accept the whole.
func Check(config Config, file io.Reader) error {
	tensors, _, err := readHeader(file)
	if err == nil {
		_, err = load(config, tensors)
	}
	return err
}

func load(config Config, tensors *tensorFile) (*Model, error) {
	l := loader{Config: config, tensorFile: tensors}
	m := &Model{
		config:    config,
		words:     l.find("embeddings.word_embeddings.weight", l.Vocabulary, l.Hidden),
		positions: l.positions(),
		norm:      l.norm("embeddings.LayerNorm"),
	}
	for i := 0; i < config.Layers && l.err == nil; i++ {
		m.layers = append(m.layers, l.layer(fmt.Sprintf("encoder.layer.%d.", i)))
	}
	if l.err != nil {
		return nil, l.err
	}
	return m, nil
}

type loader struct {
	Config
	*tensorFile
	weights []float32 // reused from one layer to the next
}

// positions returns the position embeddings plus that of the first token type, which every token has.
func (l *loader) positions() []float32 {
	types := l.appendTensor(nil, "embeddings.token_type_embeddings.weight", l.TokenTypes, l.Hidden)
	positions := l.appendTensor(nil, "embeddings.position_embeddings.weight", l.Positions, l.Hidden)
	for i := range positions {
		positions[i] += types[i%l.Hidden]
	}
	return positions
}

func (l *loader) layer(prefix string) layer {
	return layer{
		project:       l.projection(prefix + "attention.self."),
		merge:         l.linear(prefix+"attention.output.dense", l.Hidden, l.Hidden),
		attentionNorm: l.norm(prefix + "attention.output.LayerNorm"),
		expand:        l.linear(prefix+"intermediate.dense", l.Intermediate, l.Hidden),
		contract:      l.linear(prefix+"output.dense", l.Hidden, l.Intermediate),
		outputNorm:    l.norm(prefix + "output.LayerNorm"),
	}
}

// projection joins the query, key and value layers into one, with attention's scaling folded into the query.
func (l *loader) projection(prefix string) *kernel.Linear {
	var bias []float32
	l.weights = l.weights[:0]
	for _, name := range []string{"query", "key", "value"} {
		l.weights = l.appendTensor(l.weights, prefix+name+".weight", l.Hidden, l.Hidden)
		bias = l.appendTensor(bias, prefix+name+".bias", l.Hidden)
	}
	if !l.reading() {
		return nil
	}
	scale := float32(1 / math.Sqrt(float64(l.Hidden/l.Heads)))
	for _, query := range [][]float32{l.weights[:l.Hidden*l.Hidden], bias[:l.Hidden]} {
		for i := range query {
			query[i] *= scale
		}
	}
	return kernel.NewLinear(l.weights, bias)
}

func (l *loader) linear(name string, outputs, inputs int) *kernel.Linear {
	l.weights = l.appendTensor(l.weights[:0], name+".weight", outputs, inputs)
	bias := l.appendTensor(nil, name+".bias", outputs)
	if !l.reading() {
		return nil
	}
	return kernel.NewLinear(l.weights, bias)
}

func (l *loader) norm(name string) kernel.Norm {
	return kernel.Norm{
		Gain:    l.appendTensor(nil, name+".weight", l.Hidden),
		Shift:   l.appendTensor(nil, name+".bias", l.Hidden),
		Epsilon: l.Epsilon,
	}
}
