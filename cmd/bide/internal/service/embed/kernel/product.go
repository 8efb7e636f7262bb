package kernel

// A product is a matrix multiplication kernel.
type product struct {
	rows, cols int // of a tile; a panel is as wide
	terms      int // a panel's depth is a multiple of it

	// run multiplies rows of in, a whole number of tiles, by one panel of the other factor, and sets out to
	// start plus that, less each row's excess. Strides are in bytes. Meanwhile it prefetches ahead, moving on by
	// aheadStep bytes for every 8 terms that it adds to a tile.
	run func(out, start, in, panel, ahead, excess []float32, rows, outStride, startStride, inStride, aheadStep int)

	// excess is set for a paired product, which takes half of its terms in pairs by Winograd's identity:
	//
	//	a0*b0 + a1*b1 = (a0+b1)*(a1+b0) - a0*a1 - b0*b1
	//
	// The last two products depend on one factor each, so excess sums them once for a whole row or column. That
	// trades a quarter of the multiplications for additions: a gain where the adders would otherwise be idle.
	excess func(x []float32) float32
}

// slab is the greatest depth of a panel, which must stay in the first-level cache while rows stream past.
const slab = 192

// panels is the right-hand factor of a multiplication, in the order that a product reads it: in slabs of
// rows, each cut into panels of columns, each stored row by row.
type panels struct {
	product
	depth, width int // padded
	values       []float32
	bias         []float32 // added to each row of the result
}

// reset makes p at least the given size, with a bias of zero and undefined values.
func (p *panels) reset(kernel product, depth, width int) {
	p.product, p.depth, p.width = kernel, roundUp(depth, kernel.terms), roundUp(width, kernel.cols)
	p.values, p.bias = resize(p.values, p.depth*p.width), resize(p.bias, p.width)
	clear(p.bias)
}

// eachPanel visits the panels in the order they are stored. The panel's corner is at row k and column j, and
// rest is what follows it.
func (p *panels) eachPanel(visit func(k, j int, panel, rest []float32)) {
	rest := p.values
	for k := 0; k < p.depth; k += slab {
		size := min(slab, p.depth-k) * p.cols
		for j := 0; j < p.width; j += p.cols {
			visit(k, j, rest[:size], rest[size:])
			rest = rest[size:]
		}
	}
}

// pack makes p a copy of m, whose width must be a multiple of Align. The rows of padding are zero.
func (p *panels) pack(kernel product, m Matrix) {
	p.reset(kernel, m.rows, m.cols)
	p.eachPanel(func(k, j int, panel, _ []float32) {
		for ; len(panel) > 0 && k < m.rows; k++ {
			panel = panel[copy(panel, m.Row(k)[j:j+p.cols]):]
		}
		clear(panel)
	})
}

// packTransposed makes p the transpose of m, whose width must be a multiple of Align. The columns of padding
// repeat the last one.
func (p *panels) packTransposed(kernel product, m Matrix) {
	p.reset(kernel, m.cols, m.rows)
	p.eachPanel(func(k, j int, panel, _ []float32) {
		row := func(i int) []float32 { return m.Row(min(j+i, m.rows-1))[k : k+len(panel)/p.cols] }
		for i := 0; i < p.cols; i += 4 {
			interleave(panel[i:], p.cols, row(i), row(i+1), row(i+2), row(i+3))
		}
	})
}

// interleave writes four columns of a matrix at once, which is much faster than one by one.
func interleave(dst []float32, stride int, a, b, c, d []float32) {
	b, c, d = b[:len(a)], c[:len(a)], d[:len(a)]
	for i := range a {
		row := (*[4]float32)(dst[i*stride:])
		row[0], row[1], row[2], row[3] = a[i], b[i], c[i], d[i]
	}
}

// multiply sets out to in times p, plus the bias.
func (p *panels) multiply(out, in Matrix) {
	rows := roundUp(in.rows, p.rows)
	tiles := rows / p.rows
	aheadStep := roundUp(8*4*p.cols, tiles) / tiles // covers one panel in the course of another
	var excess []float32
	p.eachPanel(func(k, j int, panel, rest []float32) {
		depth := len(panel) / p.cols
		if p.excess != nil && j == 0 {
			excess = resize(excess, rows)
			for i := range excess {
				excess[i] = p.excess(in.data[i*in.stride+k:][:depth])
			}
		}
		sums := out.block(j, rows, p.cols)
		start, startStride := sums, out.stride
		if k == 0 {
			start, startStride = p.bias[j:j+p.cols], 0
		}
		p.run(sums, start, in.block(k, rows, depth), panel, rest, excess,
			rows, 4*out.stride, 4*startStride, 4*in.stride, aheadStep)
	})
}
