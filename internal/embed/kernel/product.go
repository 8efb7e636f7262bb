package kernel

// A product is a matrix multiplication kernel. It multiplies rows of in, a whole number of tiles, by one
// panel of the other factor, and sets out to start plus that. Strides are in bytes. Meanwhile it prefetches
// ahead, moving on by aheadStep bytes each time it has added so many terms to a tile.
type product struct {
	rows, cols int // of a tile; a panel is as wide
	terms      int // a panel's depth is a multiple of it
	run        func(out, start, in, panel, ahead, excess []float32, rows, outStride, startStride, inStride, aheadStep int)
}

// panelSize is how many values a panel may hold and stay in the first-level cache while rows stream past.
var panelSize = 6 << 10

// panels is the right-hand factor of a multiplication, in the order that a product reads it: in slabs of
// rows, each cut into panels of columns, each stored row by row.
type panels struct {
	product
	depth, width int // padded
	values       []float32
	bias         []float32 // added to each row of the result
}

// reset makes p a zero matrix of at least the given size.
func (p *panels) reset(kernel product, depth, width int) {
	p.product, p.depth, p.width = kernel, roundUp(depth, kernel.terms), roundUp(width, kernel.cols)
	p.values, p.bias = resize(p.values, p.depth*p.width), resize(p.bias, p.width)
	clear(p.values)
	clear(p.bias)
}

// eachPanel visits the panels in the order they are stored. The panel's corner is at row k and column j, and
// rest is what follows it.
func (p *panels) eachPanel(visit func(k, j int, panel, rest []float32)) {
	slab := panelSize / p.cols
	rest := p.values
	for k := 0; k < p.depth; k += slab {
		size := min(slab, p.depth-k) * p.cols
		for j := 0; j < p.width; j += p.cols {
			visit(k, j, rest[:size], rest[size:])
			rest = rest[size:]
		}
	}
}

// pack makes p a copy of m, whose width must be a multiple of Align.
func (p *panels) pack(kernel product, m Matrix) {
	p.reset(kernel, m.rows, m.cols)
	p.eachPanel(func(k, j int, panel, _ []float32) {
		for i := range min(len(panel)/p.cols, m.rows-k) {
			copy(panel[i*p.cols:], m.Row(k + i)[j:j+p.cols])
		}
	})
}

// packTransposed makes p the transpose of m, whose width must be a multiple of Align.
func (p *panels) packTransposed(kernel product, m Matrix) {
	p.reset(kernel, m.cols, m.rows)
	cols := p.cols
	p.eachPanel(func(k, j int, panel, _ []float32) {
		for column := range min(cols, m.rows-j) {
			for i, value := range m.Row(j + column)[k : k+len(panel)/cols] {
				panel[i*cols+column] = value
			}
		}
	})
}

// multiply sets out to in times p, plus the bias. For a paired product, excess has room for a value a row.
func (p *panels) multiply(out, in Matrix, excess []float32) {
	rows := roundUp(in.rows, p.rows)
	tiles := rows / p.rows
	aheadStep := roundUp(4*p.terms*p.cols, tiles) / tiles // covers one panel in the course of another
	p.eachPanel(func(k, j int, panel, rest []float32) {
		depth := len(panel) / p.cols
		if excess != nil && j == 0 {
			for i := range excess[:rows] {
				excess[i] = pairedExcess(in.data[i*in.stride+k:][:depth])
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
