// Gen writes the assembly of package kernel. Each kernel is described once, in kernels.go and product.go,
// as calls on a [machine]; x86.go and neon.go spell those calls for their instruction sets.
package main

import (
	"log"
	"os"
)

func main() {
	for name, content := range generate() {
		if err := os.WriteFile(name, content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the content of each generated file by name.
func generate() map[string][]byte {
	amd64, arm64 := newSource(), newSource()

	avx2 := program{amd64, x86{amd64, 8}, "AVX2"}
	avx2.rowKernels()
	avx2.product(6, 2)
	avx2.pairedProduct("pairedProduct", 4, 2)
	avx2.pairedExcess()

	avx512 := program{amd64, x86{amd64, 16}, "AVX512"}
	avx512.rowKernels()
	avx512.product(12, 2)
	avx512.pairedProduct("pairedProduct", 6, 2)
	avx512.pairedProduct("widePairedProduct", 4, 4)

	neon := program{arm64, neon{arm64}, "NEON"}
	neon.rowKernels()
	neon.product(6, 4)

	return map[string][]byte{
		"asm_amd64.s": amd64.assembly(), "asm_amd64.go": amd64.declarations.Bytes(),
		"asm_arm64.s": arm64.assembly(), "asm_arm64.go": arm64.declarations.Bytes(),
	}
}
