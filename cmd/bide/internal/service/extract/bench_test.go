package extract

import (
	"testing"

	"github.com/bide/bide/internal/testkit"
)

// BenchmarkExtract times a file through a child that is waiting, and through one that has to start.
func BenchmarkExtract(b *testing.B) {
	for _, name := range []string{
		"table.csv", "lists.docx", "ligatures.pdf", "table-layoff-notices.pdf", "german-maths-117-pages.pdf",
		"manual-400-pages.pdf",
	} {
		req := Request{Path: testkit.PublicData(b, "documents", name), Filename: name}
		extract := func(b *testing.B) {
			if _, err := shared.Extract(b.Context(), req); err != nil {
				b.Fatal(err)
			}
		}
		b.Run(name+"/warm", func(b *testing.B) {
			extract(b)
			for b.Loop() {
				extract(b)
			}
		})
		b.Run(name+"/new child", func(b *testing.B) {
			for b.Loop() {
				shared.Close()
				extract(b)
			}
		})
	}
}
