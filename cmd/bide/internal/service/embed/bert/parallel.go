package bert

import (
	"sync"

	"github.com/bide/bide/cmd/bide/internal/service/embed/kernel"
)

// tokensPerCore is the least that is worth another core, which must read all the weights for itself.
const tokensPerCore = 2 * kernel.RowAlign

// splitRows calls work, in parallel, for at most so many runs of rows. The last run may reach past the end.
func splitRows(rows, parts int, work func(first, n int)) {
	size := divideUp(rows, parts*kernel.RowAlign) * kernel.RowAlign
	inParallel(divideUp(rows, size), func(part int) { work(part*size, size) })
}

func inParallel(parts int, work func(part int)) {
	var others sync.WaitGroup
	for part := 1; part < parts; part++ {
		others.Go(func() { work(part) })
	}
	work(0)
	others.Wait()
}

func divideUp(a, b int) int { return (a + b - 1) / b }
