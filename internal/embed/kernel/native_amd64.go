package kernel

import "golang.org/x/sys/cpu"

// native lists this architecture's sets, the fastest on this processor first.
func native() []*set {
	// Pairing gains only where additions have units of their own, as on AMD's Zen 3 and later.
	const zen3And4, zen5 = 0x19, 0x1a
	switch signature := cpuSignature(); signature>>8&0xf + signature>>20&0xff {
	case zen3And4:
		return []*set{widePairedAVX512(), pairedAVX2(), avx512, avx2, pairedAVX512()}
	case zen5:
		return []*set{pairedAVX512(), avx512, pairedAVX2(), avx2, widePairedAVX512()}
	default:
		return []*set{avx512, avx2, pairedAVX512(), pairedAVX2(), widePairedAVX512()}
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

func pairedAVX2() *set {
	s := *avx2
	s.name = "AVX2, paired"
	s.linear = product{rows: 4, cols: 16, terms: 32, run: pairedProductAVX2, excess: pairedExcessAVX2}
	return &s
}

func pairedAVX512() *set {
	s := *avx512
	s.name = "AVX-512, paired"
	s.linear = product{rows: 6, cols: 32, terms: 32, run: pairedProductAVX512, excess: pairedExcessAVX2}
	return &s
}

// widePairedAVX512 suits Zen 4, which loads one such vector a cycle: this tile needs the fewest loads.
func widePairedAVX512() *set {
	s := *avx512
	s.name = "AVX-512, paired, wide"
	s.linear = product{rows: 4, cols: 64, terms: 32, run: widePairedProductAVX512, excess: pairedExcessAVX2}
	return &s
}

// cpuSignature returns the processor's family, model and stepping as CPUID gives them.
func cpuSignature() uint32
