package bidehttp

import (
	"hash/maphash"
	"sync/atomic"
)

// A notebook is what a Proxy remembers of any number of paths and addresses, in a fixed 256 KiB.
// Subjects that hash alike share a note, which can cost a read or a line of the log, but cannot make
// a reply stale.
type notebook struct {
	seed  maphash.Seed
	notes [1 << 14]note
}

type note struct {
	changed    atomic.Uint64 // the cache's mark when the path last changed, or the address last wrote
	byLanguage atomic.Bool   // the path's replies vary on Accept-Language
	logged     atomic.Bool
}

func newNotebook() *notebook { return &notebook{seed: maphash.MakeSeed()} }

func (b *notebook) about(subject string) *note {
	return &b.notes[maphash.String(b.seed, subject)%uint64(len(b.notes))]
}

func (n *note) changedAt(mark uint64) {
	for last := n.changed.Load(); last < mark && !n.changed.CompareAndSwap(last, mark); {
		last = n.changed.Load()
	}
}
