package main

// neon is arm64's vector extension. Go's assembler lacks most of its floating-point instructions, so those
// are written as words.
type neon struct{ *source }

// An encoding is an instruction on four float32 lanes, with its register fields zero.
type encoding struct {
	name string
	bits uint32
}

var (
	neonOps = map[op]encoding{
		add: {"fadd", 0x4e20d400}, sub: {"fsub", 0x4ea0d400}, mul: {"fmul", 0x6e20dc00}, div: {"fdiv", 0x6e20fc00},
		maximum: {"fmax", 0x4e20f400}, minimum: {"fmin", 0x4ea0f400}, addBits: {"add", 0x4ea08400},
	}
	neonPairwise = map[op]encoding{add: {"faddp", 0x6e20d400}, maximum: {"fmaxp", 0x6e20f400}}
)

func (n neon) word(e encoding, dst, a, b vec) {
	n.emit("WORD $0x%08x // %s v%d, v%d, v%d", e.bits|uint32(b<<16|a<<5|dst), e.name, dst, a, b)
}

func (neon) lanes() int          { return 4 }
func (neon) rowsPerPointer() int { return 1 }

func (n neon) loadWord(dst reg, argument string)  { n.emit("MOVD %s, R%d", argument, dst) }
func (n neon) loadAddress(dst reg, symbol string) { n.emit("MOVD $%s, R%d", symbol, dst) }
func (n neon) move(dst, src reg)                  { n.emit("MOVD R%d, R%d", src, dst) }
func (n neon) advance(dst, by reg)                { n.emit("ADD R%d, R%d", by, dst) }
func (n neon) advanceBytes(dst reg, bytes int)    { n.emit("ADD $%d, R%d", bytes, dst) }
func (n neon) prefetch(address mem)               { n.emit("PRFM %d(R%d), PLDL1KEEP", address.offset, address.base) }
func (n neon) prefetchLater(address reg)          { n.emit("PRFM (R%d), PLDL2KEEP", address) }
func (n neon) leave()                             { n.emit("RET") }

func (n neon) countDown(counter reg, step int, label string) {
	n.emit("SUBS $%d, R%d", step, counter)
	n.emit("BGT %s", label)
}

func (n neon) load(dst vec, src mem)              { n.emit("FMOVQ %d(R%d), F%d", src.offset, src.base, dst) }
func (n neon) store(dst mem, src vec)             { n.emit("FMOVQ F%d, %d(R%d)", src, dst.offset, dst.base) }
func (n neon) loadFactor(dst vec, src mem)        { n.emit("FMOVS %d(R%d), F%d", src.offset, src.base, dst) }
func (n neon) storeResult(result string, src vec) { n.emit("FMOVS F%d, %s", src, result) }
func (n neon) spread(v vec)                       { n.emit("VDUP V%d.S[0], V%[1]d.S4", v) }

func (n neon) broadcast(dst vec, src mem) {
	n.loadFactor(dst, src)
	n.spread(dst)
}

func (n neon) broadcastArgument(dst vec, argument string) {
	n.emit("FMOVS %s, F%d", argument, dst)
	n.spread(dst)
}

func (n neon) apply(o op, dst, a, b vec) { n.word(neonOps[o], dst, a, b) }
func (n neon) sqrt(v vec) {
	n.emit("WORD $0x%08x // fsqrt v%d, v%[2]d", 0x6ea1f800|int(v<<5|v), v)
}

func (n neon) shiftLeft(v vec, bits int) { n.emit("VSHL $%d, V%d.S4, V%[2]d.S4", bits, v) }
func (n neon) accumulate(sum, a, b vec)  { n.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", b, a, sum) }

func (n neon) accumulateFactor(sum, a, factor vec) {
	n.word(encoding{"fmla (by lane 0)", 0x4f801000}, sum, a, factor)
}

func (n neon) horner(v, x, c vec) {
	const scratch vec = 31
	n.emit("VMOV V%d.B16, V%d.B16", c, scratch)
	n.accumulate(scratch, v, x)
	n.emit("VMOV V%d.B16, V%d.B16", scratch, v)
}

func (n neon) reduce(o op, v, _ vec) {
	n.word(neonPairwise[o], v, v, v)
	n.word(neonPairwise[o], v, v, v)
}
