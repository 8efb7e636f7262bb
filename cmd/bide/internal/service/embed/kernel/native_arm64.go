package kernel

func native() []*set {
	return []*set{{
		name:    "NEON",
		usable:  true, // Go requires it of every arm64 processor
		product: product{rows: 6, cols: 16, terms: 8, run: productNEON},
		dot:     dotNEON,
		gelu:    geluNEON,
		softmax: softmaxNEON,
		addNorm: addNormNEON,
	}}
}
