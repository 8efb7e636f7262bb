package main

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
}

func (t tile) sum(row, column int) vec { return vec(row*t.vectors + column) }
func (t tile) spare(i int) vec         { return vec(t.rows*t.vectors + i) }
func (t tile) pointer(row int) reg     { return firstPointer + reg(row/t.rowsPerPointer()) }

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

// pairedStep adds terms k and k+1 with one multiplication: (a0+b1)(a1+b0) is a0*b0 + a1*b1, plus a0*a1 and
// b0*b1, which the caller takes away.
func (t tile) pairedStep(k int) {
	t.loadPanel(0, k)
	t.loadPanel(t.vectors, k+1)
	a0 := t.spare(2 * t.vectors)
	a1, left, right := a0+1, a0+2, a0+3
	for row := range t.rows {
		t.broadcast(a0, t.input(row, k))
		t.broadcast(a1, t.input(row, k+1))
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

// eachTile walks down the output a tile at a time. The body adds so many terms; finish comes before the store.
func (t tile) eachTile(terms int, body, finish func()) {
	t.loadWord(outRow, t.argument("out_base"))
	t.loadWord(startRow, t.argument("start_base"))
	t.loadWord(inRow, t.argument("in_base"))
	t.loadWord(inStride, t.argument("inStride"))
	t.loadWord(ahead, t.argument("ahead_base"))
	t.loadWord(aheadStep, t.argument("aheadStep"))
	t.loop(rowsLeft, "rows", t.rows, func() {
		t.eachSum(startRow, "startStride", t.load)
		for row := range t.rows {
			if row%t.rowsPerPointer() == 0 {
				t.move(t.pointer(row), inRow)
			}
			t.advance(inRow, inStride)
		}
		t.loadWord(panel, t.argument("panel_base"))
		values := terms * t.vectors * t.lanes()
		t.loop(counter, "panel_len", values, func() {
			t.prefetch(ahead)
			t.advance(ahead, aheadStep)
			body()
			t.advanceBytes(panel, 4*values)
			for pointer := firstPointer; pointer <= t.pointer(t.rows-1); pointer++ {
				t.advanceBytes(pointer, 4*terms)
			}
		})
		finish()
		t.eachSum(outRow, "outStride", func(sum vec, place mem) { t.store(place, sum) })
	})
}

func (p program) product(rows, vectors int) {
	const terms = 4
	t := tile{p, rows, vectors}
	p.function("product", productSignature, func() {
		t.eachTile(terms, func() {
			for k := range terms {
				t.step(k)
			}
		}, func() {})
	})
}

// pairedProduct pairs the first two of every four terms, which keeps adders and multipliers equally busy.
func (p program) pairedProduct() {
	const terms = 8
	t := tile{p, 4, 2}
	excess := t.pointer(t.rows-1) + 1
	p.function("pairedProduct", productSignature, func() {
		p.loadWord(excess, p.argument("excess_base"))
		t.eachTile(terms, func() {
			for k := 0; k < terms; k += 4 {
				t.pairedStep(k)
				t.step(k + 2)
				t.step(k + 3)
			}
		}, func() {
			for row := range t.rows {
				p.broadcast(t.spare(0), at(excess, 4*row))
				for column := range t.vectors {
					p.apply(sub, t.sum(row, column), t.sum(row, column), t.spare(0))
				}
			}
			p.advanceBytes(excess, 4*t.rows)
		})
	})
}
