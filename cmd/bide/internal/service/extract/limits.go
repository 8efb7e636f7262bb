package extract

import (
	"cmp"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// Limits bound the work on one file. A file past any of them fails as too large. A field left at 0
// takes its default.
type Limits struct {
	Unpacked int64         // bytes in a zipped format, of which one XML part may be a quarter; 512 MiB
	Text     int64         // bytes of text in one [Result]; 64 MiB
	Pages    int           // pages, slides or sheets; 10,000
	Memory   int64         // bytes that a child may use, and half of what its programs may; 1 GiB
	Time     time.Duration // for one page, or for a whole file with no pages; 2 minutes
}

const (
	mebibyte = 1 << 20

	// maxNesting is the deepest that elements may nest. It is the HTML parser's own limit.
	maxNesting = 512

	// maxElements is the most that one part of an archive may hold, other than a workbook's cells. It is
	// about what fits in the default memory, and some 10,000 pages of Word's.
	maxElements = 4_000_000

	// maxPacking is the most that a large part of an archive may have been shrunk by. It turns away at
	// once a bomb that would take many seconds to reach another limit.
	maxPacking = 100

	// blockCost is what a block counts towards Limits.Text beyond its text, since millions of tiny
	// blocks take memory too.
	blockCost = 16

	// maxWarnings is more than anyone reads of one file.
	maxWarnings = 20
)

func (l Limits) orDefault() Limits {
	return Limits{
		Unpacked: cmp.Or(l.Unpacked, 512*mebibyte),
		Text:     cmp.Or(l.Text, 64*mebibyte),
		Pages:    cmp.Or(l.Pages, 10_000),
		Memory:   cmp.Or(l.Memory, 1024*mebibyte),
		Time:     cmp.Or(l.Time, 2*time.Minute),
	}
}

func tooLarge(format string, args ...any) error {
	return document.Fail(document.TooLarge, format+" Split it into smaller files.", args...)
}

var errTooDeep = document.Fail(document.TooLarge,
	"The file's markup is nested more than %d levels deep. Open it and save it as PDF or plain text.",
	maxNesting)
