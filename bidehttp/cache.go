package bidehttp

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"
)

const (
	// cacheBytes bounds the encoded state that one handler keeps.
	cacheBytes = 16 << 20

	// maxEvicted is the most that one state may push out, so that a large one cannot empty the cache.
	maxEvicted = cacheBytes / 8

	// entryBytes is what an entry costs beyond its key and its encoding, roughly.
	entryBytes = 512
)

// A cache keeps the state of each key until it changes or expires, and wakes those who wait for a
// change. Requests that want the same key at once share one read. Errors are not kept. The zero
// value is ready to use.
type cache[S sized] struct {
	notifier
	queue readQueue

	mu      sync.Mutex
	entries map[string]*entry[S]
	bytes   int
	reads   uint64 // how many have begun, which orders them among changes
}

type sized interface{ size() int }

// A reader returns the state of a key, and for how long from the start of the read it may be kept.
// It serves many requests, so it is given the context of none.
type reader[S any] interface {
	read(key string) (state S, keep time.Duration, err error)
}

// A lookup asks a cache for the state of one key.
type lookup[S any] struct {
	key      string
	from     reader[S]
	maxReads int  // if positive, a read waits until fewer than this many such reads are running
	repeat   bool // it waits behind those that are not repeats

	after   uint64        // only a read that began after this mark will do
	spacing time.Duration // the least time from the start of the key's last read to that of another
}

type entry[S any] struct {
	serial  uint64
	began   time.Time
	stale   bool          // it is kept only to space the next read
	ready   chan struct{} // closed once state, err and expires are set
	state   S
	err     error
	expires time.Time
	bytes   int // zero while it is being read
}

// get returns the state of a key, and when it is due to be read again.
func (c *cache[S]) get(ctx context.Context, l lookup[S]) (state S, due time.Time, err error) {
	c.mu.Lock()
	e, arrived := c.entries[l.key], c.reads
	usable := e != nil && !e.stale && e.serial > l.after && !e.expired()
	kept := usable && e.bytes > 0
	c.mu.Unlock()
	if !usable {
		if e != nil {
			err = sleepUntil(ctx, e.began.Add(l.spacing))
		}
		if err == nil {
			e, err = c.begin(ctx, l, arrived)
		}
		if err != nil {
			return state, due, err
		}
	}
	if !kept {
		select {
		case <-e.ready:
		case <-ctx.Done():
			return state, due, ctx.Err()
		}
	}
	return e.state, e.expires, e.err
}

// peek returns the state that is kept for a key, even if it has changed since.
func (c *cache[S]) peek(key string) (state S, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[key]; e != nil && e.bytes > 0 && !e.expired() {
		return e.state, true
	}
	return state, false
}

// mark returns a number that tells the reads that have begun from those that have not.
func (c *cache[S]) mark() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reads
}

func (e *entry[S]) expired() bool { return e.bytes > 0 && time.Until(e.expires) <= 0 }

// begin waits for its turn and starts a read, unless one has begun since the caller arrived. The
// read goes on if its caller leaves, since others may have joined.
func (c *cache[S]) begin(ctx context.Context, l lookup[S], arrived uint64) (*entry[S], error) {
	leave, err := c.queue.enter(ctx, l.maxReads, l.repeat)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[l.key]; e != nil && e.serial > arrived {
		leave()
		return e, nil
	}
	if c.entries == nil {
		c.entries = map[string]*entry[S]{}
	}
	c.reads++
	e := &entry[S]{serial: c.reads, began: time.Now(), ready: make(chan struct{})}
	c.drop(l.key)
	c.entries[l.key] = e
	go func() {
		defer leave()
		defer close(e.ready)
		e.fill(l)
		c.settle(l.key, e)
	}()
	return e, nil
}

func (e *entry[S]) fill(l lookup[S]) {
	defer func() {
		if cause := recover(); cause != nil {
			e.err = panicError(cause)
		}
	}()
	state, keep, err := l.from.read(l.key)
	e.state, e.expires, e.err = state, e.began.Add(keep), err
}

// panicError is for a goroutine of this package's own, where net/http cannot recover.
func panicError(cause any) error { return fmt.Errorf("panic: %v\n%s", cause, debug.Stack()) }

// settle keeps an entry that has been read, unless its key changed meanwhile.
func (c *cache[S]) settle(key string, e *entry[S]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] != e {
		return
	}
	if e.err == nil {
		if bytes := entryBytes + len(key) + e.state.size(); c.makeRoom(bytes) {
			e.bytes = bytes
			c.bytes += bytes
			return
		}
	}
	c.drop(key)
}

// makeRoom evicts entries until there is room for bytes more, unless that would evict too much.
func (c *cache[S]) makeRoom(bytes int) bool {
	excess := func() int { return c.bytes + bytes - cacheBytes }
	if excess() > maxEvicted {
		for key, e := range c.entries {
			if e.expired() {
				c.drop(key)
			}
		}
	}
	if excess() > maxEvicted || bytes > cacheBytes {
		return false
	}
	for key, e := range c.entries { // at random, which needs no bookkeeping on a hit
		if excess() <= 0 {
			break
		}
		if e.bytes > 0 {
			c.drop(key)
		}
	}
	return true
}

func (c *cache[S]) drop(key string) {
	if e := c.entries[key]; e != nil {
		c.bytes -= e.bytes
		delete(c.entries, key)
	}
}

func (c *cache[S]) changed(key string) {
	c.mu.Lock()
	c.drop(key)
	c.mu.Unlock()
	c.wake(key)
}

func (c *cache[S]) changedAll() {
	c.mu.Lock()
	c.entries, c.bytes = nil, 0
	c.mu.Unlock()
	c.wakePrefix("")
}

// changedPrefix is changed for every key and topic that begins with prefix, where reads are spaced.
func (c *cache[S]) changedPrefix(prefix string) {
	c.mu.Lock()
	for key, e := range c.entries {
		e.stale = e.stale || strings.HasPrefix(key, prefix)
	}
	c.mu.Unlock()
	c.wakePrefix(prefix)
}

func sleepUntil(ctx context.Context, t time.Time) error {
	if wait := time.Until(t); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
