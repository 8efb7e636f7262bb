package main

type (
	reg int // a general register
	vec int // a vector register
)

// A mem is the address base + scale*index + offset. Only machines whose rowsPerPointer is above 1 are given
// a scale.
type mem struct {
	base, index   reg
	scale, offset int
}

func at(base reg, offset int) mem { return mem{base: base, offset: offset} }

// An op works lane by lane on two vectors.
type op int

const (
	add op = iota
	sub
	mul
	div
	maximum
	minimum
	addBits // adds the lanes as integers
)

// A machine is an instruction set. Destinations come first.
type machine interface {
	lanes() int
	rowsPerPointer() int // how many rows of a matrix one pointer and a stride can address

	loadWord(dst reg, argument string)
	loadAddress(dst reg, symbol string)
	move(dst, src reg)
	advance(dst, by reg)
	advanceBytes(dst reg, n int)
	countDown(counter reg, step int, label string) // subtracts, and jumps if the counter is still above 0
	prefetch(address mem)                          // into the first-level cache
	prefetchLater(address reg)                     // into the second
	leave()

	load(dst vec, src mem)
	store(dst mem, src vec)
	broadcast(dst vec, src mem)
	broadcastArgument(dst vec, argument string)
	storeResult(result string, src vec) // stores the first lane

	apply(o op, dst, a, b vec)
	reduce(o op, v, scratch vec) // leaves the sum or maximum of v's lanes in each of them
	sqrt(v vec)
	shiftLeft(v vec, bits int)
	accumulate(sum, a, b vec) // sum += a*b
	horner(v, x, c vec)       // v = v*x + c

	// loadFactor and accumulateFactor are broadcast and accumulate, for a value that has no other use.
	loadFactor(dst vec, src mem)
	accumulateFactor(sum, a, factor vec)
}
