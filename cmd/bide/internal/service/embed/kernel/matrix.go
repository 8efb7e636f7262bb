package kernel

const (
	// Align is what the width of a layer, and of an attention head, must be a multiple of.
	Align = 32

	// RowAlign is a multiple of every tile's height.
	RowAlign = 12
	// columnAlign is a multiple of every tile's width.
	columnAlign = 64
)

// A Matrix is a view of float32 values, row by row. Kernels may read and write its padding.
type Matrix struct {
	data               []float32
	rows, cols, stride int
}

// Resize gives m a new shape, reusing its memory if that is large enough. The values are then undefined.
func (m *Matrix) Resize(rows, cols int) {
	// One more cache line a row keeps a column from crowding into a few of the cache's sets.
	stride := roundUp(cols, columnAlign) + 16
	*m = Matrix{resize(m.data, roundUp(rows, RowAlign)*stride), rows, cols, stride}
}

// Row returns the i-th row.
func (m Matrix) Row(i int) []float32 {
	start := i * m.stride
	return m.data[start : start+m.cols : start+m.cols]
}

// Rows returns a view of at most n rows of m. If first and n are multiples of RowAlign, kernels leave the other
// rows alone.
func (m Matrix) Rows(first, n int) Matrix {
	return Matrix{m.data[first*m.stride:], min(n, m.rows-first), m.cols, m.stride}
}

// Columns returns a view of n columns of m.
func (m Matrix) Columns(first, n int) Matrix { return Matrix{m.data[first:], m.rows, n, m.stride} }

// wholeRow is Row for kernels that take whole vectors.
func (m Matrix) wholeRow(i int) []float32 {
	if m.cols == 0 || m.cols%Align != 0 {
		panic("kernel: a matrix's width is not a multiple of Align")
	}
	return m.Row(i)
}

// block returns the values from the given column of the first row to the end of a block of rows by cols.
func (m Matrix) block(column, rows, cols int) []float32 {
	return m.data[column : column+(rows-1)*m.stride+cols]
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

func resize(s []float32, n int) []float32 {
	if cap(s) < n {
		return make([]float32, n)
	}
	return s[:n]
}
