package kernel

import "golang.org/x/sys/cpu"

// native lists this architecture's sets, the fastest on this processor first.
func native() []*set {
	// Pairing gains only where additions have units of their own, as on AMD's Zen 3 and later.
	const zen3And4, zen5 = 0x19, 0x1a
	switch signature := cpuSignature(); signature>>8&0xf + signature>>20&0xff {
	case zen3And4:
		return []*set{widePairedAVX512, pairedAVX2, avx512, avx2, pairedAVX512}
	case zen5:
		return []*set{pairedAVX512, avx512, pairedAVX2, avx2, widePairedAVX512}
	default:
		return []*set{avx512, avx2, pairedAVX512, pairedAVX2, widePairedAVX512}
	}
}

var avx2 = &set{
	name:    "AVX2",
	usable:  cpu.X86.HasAVX2 && cpu.X86.HasFMA,
	product: product{rows: 6, cols: 16, terms: 8, run: productAVX2},
	dot:     dotAVX2,
	gelu:    geluAVX2,
	softmax: softmaxAVX2,
	addNorm: addNormAVX2,
}

var avx512 = &set{
	name:    "AVX-512",
	usable:  cpu.X86.HasAVX512F,
	product: product{rows: 12, cols: 32, terms: 8, run: productAVX512},
	dot:     dotAVX512,
	gelu:    geluAVX512,
	softmax: softmaxAVX512,
	addNorm: addNormAVX512,
}

var (
	pairedAVX2   = paired(*avx2, "AVX2, paired", product{rows: 4, cols: 16, run: pairedProductAVX2})
	pairedAVX512 = paired(*avx512, "AVX-512, paired", product{rows: 6, cols: 32, run: pairedProductAVX512})
	// This suits Zen 4, which loads one such vector a cycle: its tile needs the fewest loads.
	widePairedAVX512 = paired(*avx512, "AVX-512, paired, wide", product{rows: 4, cols: 64, run: widePairedProductAVX512})
)

// paired returns a copy of s whose linear layers use a paired product.
func paired(s set, name string, linear product) *set {
	linear.terms, linear.excess = 32, pairedExcessAVX2
	s.name, s.linear = name, linear
	return &s
}

// cpuSignature returns the processor's family, model and stepping as CPUID gives them.
func cpuSignature() uint32
