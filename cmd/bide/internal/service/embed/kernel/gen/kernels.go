package main

import "math"

// rowKernels writes the kernels that work on one row. The plain Go versions say what each one computes.
func (p program) rowKernels() {
	p.dot()
	p.gelu()
	p.softmax()
	p.addNorm()
}

// sweep runs body over the named slices, which are as long as the first, so many vectors at a time.
// The body gets a pointer into each.
func (p program) sweep(vectors int, names []string, body func(pointers []reg)) {
	var pointers []reg
	for i, name := range names {
		pointers = append(pointers, reg(1+i))
		p.loadWord(pointers[i], p.argument(name+"_base"))
	}
	p.loop(0, names[0]+"_len", vectors*p.lanes(), func() {
		body(pointers)
		for _, pointer := range pointers {
			p.advanceBytes(pointer, 4*vectors*p.lanes())
		}
	})
}

func (p program) dot() {
	const a, b vec = 0, 1
	names := []string{"a", "b"}
	p.function("dot", signature{slices: names, returns: true}, func() {
		sums := p.constant(2, 0, 0, 0, 0)
		p.sweep(len(sums), names, func(in []reg) {
			for i, sum := range sums {
				p.load(a, at(in[0], 4*i*p.lanes()))
				p.load(b, at(in[1], 4*i*p.lanes()))
				p.accumulate(sum, a, b)
			}
		})
		for _, sum := range sums[1:] {
			p.apply(add, sums[0], sums[0], sum)
		}
		p.reduce(add, sums[0], a)
		p.storeResult(p.argument("ret"), sums[0])
	})
}

// polynomial sets dst to the polynomial in x with the given coefficients, highest power first.
func (p program) polynomial(dst, x vec, coefficients []vec) {
	p.apply(mul, dst, x, coefficients[0])
	p.apply(add, dst, dst, coefficients[1])
	for _, c := range coefficients[2:] {
		p.horner(dst, x, c)
	}
}

// gelu uses gelu(x) = max(x, 0) - h*erfc(h*√2) with h = |x|/2, and erfc(z) = 1/q(z)^16 to within 3e-7
// (Abramowitz and Stegun, 7.1.28), which needs no exponential.
func (p program) gelu() {
	const x, h, q vec = 0, 1, 2
	inZ := []float64{0.0000430638, 0.0002765672, 0.0001520143, 0.0092705272, 0.0422820123, 0.0705230784, 1}
	var inH []float32
	for i, c := range inZ {
		inH = append(inH, float32(c*math.Pow(math.Sqrt2, float64(len(inZ)-1-i))))
	}
	names := []string{"x"}
	p.function("gelu", signature{slices: names}, func() {
		c := p.constant(3, 0, 0.5, 4)
		zero, half, limit := c[0], c[1], c[2]
		coefficients := p.constant(6, inH...)
		p.sweep(1, names, func(in []reg) {
			p.load(x, at(in[0], 0))
			p.apply(mul, h, x, half)
			p.apply(maximum, x, x, zero)
			p.apply(sub, h, x, h)
			p.apply(minimum, h, h, limit) // the term is below 1e-14 by then, and q^16 must stay finite
			p.polynomial(q, h, coefficients)
			for range 4 {
				p.apply(mul, q, q, q)
			}
			p.apply(div, h, h, q)
			p.apply(sub, x, x, h)
			p.store(at(in[0], 0), x)
		})
	})
}

// softmax computes e^x as 2^n * 2^f, with n whole and f in [-0.5, 0.5].
func (p program) softmax() {
	const (
		x, n, power, top vec = 0, 1, 2, 3

		rounder = 3 << 22 // adding it rounds a float32 to a whole number, which its lowest bits then hold
		lowest  = -80     // an exponent that counts as nothing, yet keeps clear of slow subnormal numbers
	)
	names := []string{"x"}
	p.function("softmax", signature{slices: names}, func() {
		c := p.constant(top, -math.MaxFloat32, 0, math.Log2E, rounder, lowest)
		sum, log2e, round, floor := c[1], c[2], c[3], c[4]
		// A fit of 2^f with a relative error under 2e-7.
		coefficients := p.constant(8, 1.3264727e-3, 9.671513e-3, 5.5507336e-2, 0.24022242, 0.693147, 1)
		one := coefficients[len(coefficients)-1]

		p.sweep(1, names, func(in []reg) {
			p.load(x, at(in[0], 0))
			p.apply(maximum, top, top, x)
		})
		p.reduce(maximum, top, x)
		p.sweep(1, names, func(in []reg) {
			p.load(x, at(in[0], 0))
			p.apply(sub, x, x, top)
			p.apply(mul, x, x, log2e)
			p.apply(maximum, x, x, floor)
			p.apply(add, n, x, round)
			p.apply(sub, power, n, round)
			p.apply(sub, x, x, power)
			p.polynomial(power, x, coefficients)
			p.shiftLeft(n, 23) // into the exponent's place
			p.apply(addBits, power, power, n)
			p.apply(add, sum, sum, power)
			p.store(at(in[0], 0), power)
		})
		p.reduce(add, sum, x)
		p.apply(div, sum, one, sum)
		p.sweep(1, names, func(in []reg) {
			p.load(x, at(in[0], 0))
			p.apply(mul, x, x, sum)
			p.store(at(in[0], 0), x)
		})
	})
}

func (p program) addNorm() {
	const x, y, z, count, epsilon vec = 0, 1, 2, 3, 4
	sig := signature{slices: []string{"x", "y", "gain", "shift"}, floats: []string{"count", "epsilon"}}
	p.function("addNorm", sig, func() {
		p.broadcastArgument(count, p.argument("count"))
		p.broadcastArgument(epsilon, p.argument("epsilon"))
		c := p.constant(5, 0, 0, 1)
		mean, variance, scale := c[0], c[1], c[2]

		p.sweep(1, []string{"x", "y"}, func(in []reg) {
			p.load(x, at(in[0], 0))
			p.load(y, at(in[1], 0))
			p.apply(add, x, x, y)
			p.apply(add, mean, mean, x)
			p.store(at(in[0], 0), x)
		})
		p.reduce(add, mean, x)
		p.apply(div, mean, mean, count)
		p.sweep(1, []string{"x"}, func(in []reg) {
			p.load(x, at(in[0], 0))
			p.apply(sub, x, x, mean)
			p.accumulate(variance, x, x)
		})
		p.reduce(add, variance, x)
		p.apply(div, variance, variance, count)
		p.apply(add, variance, variance, epsilon)
		p.sqrt(variance)
		p.apply(div, scale, scale, variance)
		p.sweep(1, []string{"x", "gain", "shift"}, func(in []reg) {
			p.load(x, at(in[0], 0))
			p.load(y, at(in[1], 0))
			p.load(z, at(in[2], 0))
			p.apply(sub, x, x, mean)
			p.apply(mul, x, x, scale)
			p.accumulate(z, x, y)
			p.store(at(in[0], 0), z)
		})
	})
}
