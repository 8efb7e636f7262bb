package main

const cacheLine = 64 // bytes

// General registers of a product.
const (
	outRow reg = iota
	startRow
	inRow
	inStride
	panel
	ahead // runs through the next panel, to have it in the cache when its turn comes
	aheadStep
	rowsLeft
	counter // also holds a stride, outside the inner loop
	firstPointer
)

// A tile is the block of the output that a product keeps in registers.
type tile struct {
	program
	rows, vectors int
	pointers      reg // the first of those that address its input rows
}

func (t tile) sum(row, column int) vec { return vec(row*t.vectors + column) }
func (t tile) spare(i int) vec         { return vec(t.rows*t.vectors + i) }
func (t tile) pointer(row int) reg     { return t.pointers + reg(row/t.rowsPerPointer()) }

// input addresses the k-th value of one of the tile's input rows.
func (t tile) input(row, k int) mem {
	return mem{base: t.pointer(row), index: inStride, scale: row % t.rowsPerPointer(), offset: 4 * k}
}

// loadPanel loads the k-th row of the panel into the spare registers from first on.
func (t tile) loadPanel(first, k int) {
	for column := range t.vectors {
		t.load(t.spare(first+column), at(panel, 4*t.lanes()*(k*t.vectors+column)))
	}
}

// step adds the k-th term to every sum.
func (t tile) step(k int) {
	t.loadPanel(0, k)
	for row := range t.rows {
		factor := t.spare(t.vectors + row%2)
		t.loadFactor(factor, t.input(row, k))
		for column := range t.vectors {
			t.accumulateFactor(t.sum(row, column), t.spare(column), factor)
		}
	}
}

// pairedStep adds terms k0 and k1 with one multiplication: (a0+b1)(a1+b0) is a0*b0 + a1*b1, plus a0*a1 and
// b0*b1, which the caller takes away.
func (t tile) pairedStep(k0, k1 int) {
	t.loadPanel(0, k0)
	t.loadPanel(t.vectors, k1)
	a0 := t.spare(2 * t.vectors)
	a1, left, right := a0+1, a0+2, a0+3
	for row := range t.rows {
		t.broadcast(a0, t.input(row, k0))
		t.broadcast(a1, t.input(row, k1))
		for column := range t.vectors {
			t.apply(add, left, a0, t.spare(t.vectors+column))
			t.apply(add, right, a1, t.spare(column))
			t.accumulate(t.sum(row, column), left, right)
		}
	}
}

// eachSum visits the tile's sums along with their places in a matrix, and leaves pointer below the tile.
func (t tile) eachSum(pointer reg, stride string, visit func(sum vec, place mem)) {
	t.loadWord(counter, t.argument(stride))
	for row := range t.rows {
		for column := range t.vectors {
			visit(t.sum(row, column), at(pointer, 4*t.lanes()*column))
		}
		t.advance(pointer, counter)
	}
}

var productSignature = signature{
	slices: []string{"out", "start", "in", "panel", "ahead", "excess"},
	ints:   []string{"rows", "outStride", "startStride", "inStride", "aheadStep"},
}

// eachTile walks down the output a tile at a time. It calls prepare, then a body that adds so many terms until
// the panel is used up, then finish.
func (t tile) eachTile(terms int, prepare, body, finish func()) {
	t.loadWord(outRow, t.argument("out_base"))
	t.loadWord(startRow, t.argument("start_base"))
	t.loadWord(inRow, t.argument("in_base"))
	t.loadWord(inStride, t.argument("inStride"))
	t.loadWord(ahead, t.argument("ahead_base"))
	t.loadWord(aheadStep, t.argument("aheadStep"))
	t.loop(rowsLeft, "rows", t.rows, func() {
		t.eachSum(startRow, "startStride", t.load)
		t.prefetchNextOutput()
		t.point(inRow)
		prepare()
		t.loadWord(panel, t.argument("panel_base"))
		values := terms * t.vectors * t.lanes()
		t.loop(counter, "panel_len", values, func() {
			body()
			t.advanceBytes(panel, 4*values)
			t.advancePointers(terms)
		})
		finish()
		t.eachSum(outRow, "outStride", func(sum vec, place mem) { t.store(place, sum) })
	})
}

// point aims the tile's pointers at the input rows from first on, and leaves first below them.
func (t tile) point(first reg) {
	for row := range t.rows {
		if row%t.rowsPerPointer() == 0 {
			t.move(t.pointer(row), first)
		}
		t.advance(first, inStride)
	}
}

func (t tile) advancePointers(terms int) {
	for pointer := t.pointer(0); pointer <= t.pointer(t.rows-1); pointer++ {
		t.advanceBytes(pointer, 4*terms)
	}
}

func (t tile) prefetchNextOutput() {
	const row = panel // free between tiles
	t.move(row, outRow)
	t.loadWord(counter, t.argument("outStride"))
	for i := 1; i < 2*t.rows; i++ {
		t.advance(row, counter)
		for offset := 0; i >= t.rows && offset < 4*t.vectors*t.lanes(); offset += cacheLine {
			t.prefetch(at(row, offset))
		}
	}
}

// prefetchNextPanel is due once in every 8 terms.
func (t tile) prefetchNextPanel() {
	t.prefetchLater(ahead)
	t.advance(ahead, aheadStep)
}

func (p program) product(rows, vectors int) {
	const terms = 8
	t := tile{p, rows, vectors, firstPointer}
	body := func() {
		t.prefetchNextPanel()
		for k := range terms {
			t.step(k)
		}
	}
	p.function("product", productSignature, func() { t.eachTile(terms, func() {}, body, func() {}) })
}

// pairRun is how many terms in a row a paired product treats alike: as many as pairedExcess has lanes.
const pairRun = 8

// pairedProduct pairs, of every four runs of terms, the first with the second. That keeps adders and
// multipliers about equally busy. It uses up its input so fast that it must prefetch the next tile's.
func (p program) pairedProduct(name string, rows, vectors int) {
	t := tile{p, rows, vectors, firstPointer}
	excess := t.pointer(t.rows-1) + 1
	next := tile{p, t.rows, t.vectors, excess + 1}

	prepare := func() {
		p.move(counter, inRow)
		next.point(counter)
	}
	body := func() {
		for k := range pairRun {
			if k%2 == 0 {
				t.prefetchNextPanel()
			}
			for line := k; line < 2*t.rows; line += pairRun { // the four runs take two cache lines of each row
				p.prefetch(next.input(line%t.rows, line/t.rows*cacheLine/4))
			}
			t.pairedStep(k, pairRun+k)
			t.step(2*pairRun + k)
			t.step(3*pairRun + k)
		}
		next.advancePointers(4 * pairRun)
	}
	finish := func() {
		for row := range t.rows {
			p.broadcast(t.spare(0), at(excess, 4*row))
			for column := range t.vectors {
				p.apply(sub, t.sum(row, column), t.sum(row, column), t.spare(0))
			}
		}
		p.advanceBytes(excess, 4*t.rows)
	}
	p.function(name, productSignature, func() {
		p.loadWord(excess, p.argument("excess_base"))
		t.eachTile(4*pairRun, prepare, body, finish)
	})
}

// pairedExcess sums the products of the values that pairedProduct pairs.
func (p program) pairedExcess() {
	const a, b vec = 0, 1
	names := []string{"x"}
	p.function("pairedExcess", signature{slices: names, returns: true}, func() {
		sum := p.constant(2, 0)[0]
		p.sweep(4, names, func(in []reg) {
			p.load(a, at(in[0], 0))
			p.load(b, at(in[0], 4*p.lanes()))
			p.accumulate(sum, a, b)
		})
		p.reduce(add, sum, a)
		p.storeResult(p.argument("ret"), sum)
	})
}
