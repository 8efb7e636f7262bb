package bidehttp

import (
	"hash/maphash"
	"sync/atomic"
)

// A bucketTable is what a Proxy remembers of any number of paths and addresses, in a fixed 256 KiB.
// Keys that hash alike share a bucket, which can cost a read or a line of the log, but cannot make
// a reply stale.
type bucketTable struct {
	seed    maphash.Seed
	buckets [1 << 14]bucket
}

type bucket struct {
	changed    atomic.Uint64 // the cache's mark when the path last changed, or the address last wrote
	byLanguage atomic.Bool   // the path's replies vary on Accept-Language
	logged     atomic.Bool
}

func newBucketTable() *bucketTable { return &bucketTable{seed: maphash.MakeSeed()} }

func (t *bucketTable) of(key string) *bucket {
	return &t.buckets[maphash.String(t.seed, key)%uint64(len(t.buckets))]
}

func (b *bucket) changedAt(mark uint64) {
	for last := b.changed.Load(); last < mark && !b.changed.CompareAndSwap(last, mark); {
		last = b.changed.Load()
	}
}
