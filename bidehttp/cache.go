package bidehttp

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// cacheBytes bounds the encoded state that one handler keeps.
	cacheBytes = 16 << 20

	// entryBytes is what an entry costs beyond its key and its encoding, roughly.
	entryBytes = 512

	// cacheAge is under the longest hold, so a hold ends with a fresh read: a change that nobody
	// announced is late, never lost.
	cacheAge = 20 * time.Second

	// readTimeout limits a read, which serves many requests and so cannot run on the context of one.
	readTimeout = 10 * time.Second
)

// A cache keeps the state of each key until it changes, and wakes those who wait for that. Requests
// that want the same key at once share one read. Errors are not kept. The zero value is ready to use.
type cache[S sized] struct {
	mu      sync.Mutex
	entries map[string]*entry[S]
	bytes   int
	waiters map[string]map[chan<- struct{}]struct{}
}

type sized interface{ size() int }

type entry[S any] struct {
	ready   chan struct{} // closed once state and err are set
	state   S
	err     error
	expires time.Time
	bytes   int
}

var errReadPanicked = errors.New("the Read function panicked")

func (c *cache[S]) get(ctx context.Context, key string, read func(context.Context, string) (S, error)) (S, error) {
	now := time.Now()
	c.mu.Lock()
	e := c.entries[key]
	missing := e == nil || now.After(e.expires)
	if missing {
		c.drop(key)
		e = &entry[S]{ready: make(chan struct{}), err: errReadPanicked, expires: now.Add(cacheAge)}
		if c.entries == nil {
			c.entries = map[string]*entry[S]{}
		}
		c.entries[key] = e
	}
	filled := e.bytes > 0
	c.mu.Unlock()

	switch {
	case missing:
		defer c.settle(key, e)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
		defer cancel()
		e.state, e.err = read(ctx, key)
	case !filled:
		select {
		case <-e.ready:
		case <-ctx.Done():
			var none S
			return none, ctx.Err()
		}
	}
	return e.state, e.err
}

// settle accounts for an entry that has been read, unless its key changed meanwhile.
func (c *cache[S]) settle(key string, e *entry[S]) {
	defer close(e.ready)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] != e {
		return
	}
	if e.err != nil {
		c.drop(key)
		return
	}
	e.bytes = entryBytes + len(key) + e.state.size()
	c.bytes += e.bytes
	for victim := range c.entries { // at random, which needs no bookkeeping on a hit
		if c.bytes <= cacheBytes {
			break
		}
		c.drop(victim)
	}
}

func (c *cache[S]) drop(key string) {
	if e := c.entries[key]; e != nil {
		c.bytes -= e.bytes
		delete(c.entries, key)
	}
}

func (c *cache[S]) changed(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(key)
	c.wake(key)
}

func (c *cache[S]) changedAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries, c.bytes = nil, 0
	for key := range c.waiters {
		c.wake(key)
	}
}

func (c *cache[S]) wake(key string) {
	for waiter := range c.waiters[key] {
		select {
		case waiter <- struct{}{}:
		default:
		}
	}
}

// subscribe returns a channel that receives after any of the keys has changed.
func (c *cache[S]) subscribe(keys []string) (changes <-chan struct{}, unsubscribe func()) {
	waiter := make(chan struct{}, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiters == nil {
		c.waiters = map[string]map[chan<- struct{}]struct{}{}
	}
	for _, key := range keys {
		if c.waiters[key] == nil {
			c.waiters[key] = map[chan<- struct{}]struct{}{}
		}
		c.waiters[key][waiter] = struct{}{}
	}
	return waiter, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, key := range keys {
			if delete(c.waiters[key], waiter); len(c.waiters[key]) == 0 {
				delete(c.waiters, key)
			}
		}
	}
}
