package main

import (
	"fmt"
	"strings"
)

// x86 is AVX2 with FMA when it has 8 lanes, and AVX-512F when it has 16.
type x86 struct {
	*source
	width int
}

var (
	x86Registers = strings.Fields("AX BX CX DX SI DI R8 R9 R10 R11 R12 R13 R14 R15")
	x86Ops       = map[op]string{
		add: "VADDPS", sub: "VSUBPS", mul: "VMULPS", div: "VDIVPS",
		maximum: "VMAXPS", minimum: "VMINPS", addBits: "VPADDD",
	}
)

// instruction emits name with its operands, given in the assembler's order: the destination is last.
func (x x86) instruction(name string, operands ...any) {
	separator := " "
	for _, operand := range operands {
		name += separator + x.spell(operand)
		separator = ", "
	}
	x.emit("%s", name)
}

func (x x86) spell(operand any) string {
	switch o := operand.(type) {
	case reg:
		return x86Registers[o]
	case vec:
		if x.width == 16 {
			return fmt.Sprintf("Z%d", o)
		}
		return fmt.Sprintf("Y%d", o)
	case mem:
		if o.scale > 0 {
			return fmt.Sprintf("%d(%s)(%s*%d)", o.offset, x.spell(o.base), x.spell(o.index), o.scale)
		}
		return fmt.Sprintf("%d(%s)", o.offset, x.spell(o.base))
	case int:
		return fmt.Sprintf("$%d", o)
	}
	return fmt.Sprint(operand)
}

func (x x86) lanes() int        { return x.width }
func (x86) rowsPerPointer() int { return 3 }

func (x x86) loadWord(dst reg, argument string)  { x.instruction("MOVQ", argument, dst) }
func (x x86) loadAddress(dst reg, symbol string) { x.instruction("LEAQ", symbol, dst) }
func (x x86) move(dst, src reg)                  { x.instruction("MOVQ", src, dst) }
func (x x86) advance(dst, by reg)                { x.instruction("ADDQ", by, dst) }
func (x x86) advanceBytes(dst reg, n int)        { x.instruction("ADDQ", n, dst) }
func (x x86) prefetch(address mem)               { x.instruction("PREFETCHT0", address) }
func (x x86) prefetchLater(address reg)          { x.instruction("PREFETCHT1", at(address, 0)) }

func (x x86) countDown(counter reg, step int, label string) {
	x.instruction("SUBQ", step, counter)
	x.instruction("JG", label)
}

func (x x86) leave() {
	x.instruction("VZEROUPPER")
	x.instruction("RET")
}

func (x x86) load(dst vec, src mem)      { x.instruction("VMOVUPS", src, dst) }
func (x x86) store(dst mem, src vec)     { x.instruction("VMOVUPS", src, dst) }
func (x x86) broadcast(dst vec, src mem) { x.instruction("VBROADCASTSS", src, dst) }
func (x x86) broadcastArgument(dst vec, argument string) {
	x.instruction("VBROADCASTSS", argument, dst)
}
func (x x86) storeResult(result string, src vec) { x.emit("VMOVSS X%d, %s", src, result) }

func (x x86) apply(o op, dst, a, b vec)           { x.instruction(x86Ops[o], b, a, dst) }
func (x x86) sqrt(v vec)                          { x.instruction("VSQRTPS", v, v) }
func (x x86) shiftLeft(v vec, bits int)           { x.instruction("VPSLLD", bits, v, v) }
func (x x86) accumulate(sum, a, b vec)            { x.instruction("VFMADD231PS", b, a, sum) }
func (x x86) horner(v, by, c vec)                 { x.instruction("VFMADD213PS", c, by, v) }
func (x x86) loadFactor(dst vec, src mem)         { x.broadcast(dst, src) }
func (x x86) accumulateFactor(sum, a, factor vec) { x.accumulate(sum, a, factor) }

func (x x86) reduce(o op, v, scratch vec) {
	const swapHalves, swapNeighbors = 0x4e, 0xb1 // of four elements
	fold := func(shuffle string, operands ...any) {
		x.instruction(shuffle, append(operands, scratch)...)
		x.apply(o, v, v, scratch)
	}
	if x.width == 16 {
		fold("VSHUFF32X4", swapHalves, v, v)
		fold("VSHUFF32X4", swapNeighbors, v, v)
	} else {
		fold("VPERM2F128", 1, v, v)
	}
	fold("VPERMILPS", swapHalves, v)
	fold("VPERMILPS", swapNeighbors, v)
}
