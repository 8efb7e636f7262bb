package kernel

// A Linear is a fully connected layer. It is safe for concurrent use.
type Linear struct{ weights panels }

// NewLinear prepares a layer from PyTorch's layout: a row of weights for each element of bias.
func NewLinear(weights, bias []float32) *Linear {
	kernel := active.linear
	if kernel.run == nil {
		kernel = active.product
	}
	inputs := len(weights) / len(bias)
	m := Matrix{weights, len(bias), inputs, inputs}
	l := new(Linear)
	l.weights.packTransposed(kernel, m)
	copy(l.weights.bias, bias)
	if kernel.excess != nil {
		for j := range bias {
			l.weights.bias[j] -= kernel.excess(m.wholeRow(j))
		}
	}
	return l
}

// Apply sets the first columns of out to the layer's output for each row of in.
func (l *Linear) Apply(out, in Matrix) { l.weights.multiply(out, in) }
