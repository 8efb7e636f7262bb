// Package kernel is the float32 arithmetic of a transformer: generated assembly for AVX2, AVX-512 and NEON,
// chosen for the processor at start, and plain Go that is both the fallback and the reference for tests.
//
// The assembly has no edge cases and checks no bounds. A [Matrix] is padded to whole tiles, and the Go
// code slices every operand to its full extent before a call.
package kernel

//go:generate go run ./gen

// A set is the kernels for one kind of processor. The plain set documents what each must do.
type set struct {
	name    string
	usable  bool // on this processor
	product product
	linear  product // optional: a faster one for weights, which are worth preparing
	dot     func(a, b []float32) float32
	gelu    func(x []float32)
	softmax func(x []float32)
	addNorm func(x, y, gain, shift []float32, count, epsilon float32)
}

// active is the set in use.
var active = best()

func best() *set {
	for _, s := range native() {
		if s.usable {
			return s
		}
	}
	return plain
}

// Name tells which kernels are in use, such as "AVX2".
func Name() string { return active.name }

// Dot returns the inner product of two vectors of one length.
func Dot(a, b []float32) float32 {
	const step = 64 // four of the widest vectors
	whole := len(a) / step * step
	sum := plainDot(a[whole:], b[whole:len(a)])
	if whole > 0 {
		sum += active.dot(a[:whole], b[:whole])
	}
	return sum
}

// GELU applies the Gaussian error linear unit to each element of m.
func GELU(m Matrix) {
	for i := range m.rows {
		active.gelu(m.wholeRow(i))
	}
}

// A Norm is a layer normalization.
type Norm struct {
	Gain, Shift []float32
	Epsilon     float32
}

// AddTo sets each row of x to the normalized sum of itself and the same row of y.
func (n Norm) AddTo(x, y Matrix) {
	for i := range x.rows {
		active.addNorm(x.wholeRow(i), y.Row(i)[:x.cols], n.Gain[:x.cols], n.Shift[:x.cols], float32(x.cols), n.Epsilon)
	}
}
