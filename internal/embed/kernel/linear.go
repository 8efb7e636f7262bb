package kernel

// A Linear is a fully connected layer. It is safe for concurrent use.
type Linear struct {
	weights panels
	paired  bool
}

// NewLinear prepares a layer from PyTorch's layout: a row of weights for each element of bias.
func NewLinear(weights, bias []float32) *Linear {
	inputs := len(weights) / len(bias)
	m := Matrix{weights, len(bias), inputs, inputs}
	l := &Linear{paired: active.paired != nil}
	if !l.paired {
		l.weights.packTransposed(active.product, m)
		copy(l.weights.bias, bias)
		return l
	}
	l.weights.packTransposed(*active.paired, m)
	for j, b := range bias {
		l.weights.bias[j] = b - pairedExcess(m.wholeRow(j))
	}
	return l
}

// Apply resizes out and sets it to the layer's output for each row of in.
func (l *Linear) Apply(out *Matrix, in Matrix) {
	out.Resize(in.rows, l.weights.width)
	var excess []float32
	if l.paired {
		excess = make([]float32, roundUp(in.rows, rowAlign))
	}
	l.weights.multiply(*out, in, excess)
}

// pairedExcess is what one factor adds to a paired product beyond the true result.
//
// A paired product uses Winograd's identity, a0*b0 + a1*b1 = (a0+b1)(a1+b0) - a0*a1 - b0*b1, on the first two
// of every four terms. The last two products depend on one factor each, so they are summed once for a whole
// row or column. That trades a quarter of the multiplications for additions, a gain on a processor whose
// adders would otherwise be idle.
func pairedExcess(x []float32) float32 {
	var even, odd float32
	for ; len(x) >= 8; x = x[8:] {
		even += x[0] * x[1]
		odd += x[4] * x[5]
	}
	return even + odd
}
