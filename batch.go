package bide

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// NewBatch returns a Group that follows all of its keys, which are jobs, with one loop.
//
// source(keys) looks at up to size keys at once, and its value has a reading for each. A key that
// it leaves out does not exist, which is a permanent error. Past size keys, a look is held on
// the oldest, and then the rest are looked at in turn, unheld.
//
// The policy's defaults are those of [Poll], and its limits apply to each key by itself.
func NewBatch[K comparable, T any](source func(keys []K) Source[map[K]Reading[T]], size int, p Policy) *Group[K, T] {
	b := &batch[K, T]{source: source, size: max(size, 1), policy: p}
	p.Observe = nil // the batch reports each attempt once, not once for each key
	return newGroup(p, b.follow)
}

var errMissing = Permanent(errors.New("no such job"))

type batch[K comparable, T any] struct {
	source func([]K) Source[map[K]Reading[T]]
	size   int
	policy Policy

	mu        sync.Mutex
	members   []*member[K, T]    // oldest first
	next      int                // the first member of the next look
	stop      context.CancelFunc // of the loop, which runs while there are members
	exited    chan struct{}      // of the latest loop
	interrupt context.CancelFunc // of the held look in flight, if it has room for another key
}

// A member is one key of a batch. Only the loop touches it once it has joined.
type member[K comparable, T any] struct {
	key      K
	watching bool
	emit     func(Reading[T]) bool
	joined   time.Time
	last     latest[T]
	limits   Schedule // consulted for its verdict alone
	ended    chan error
}

func (b *batch[K, T]) follow(ctx context.Context, key K, s Schedule, emit func(Reading[T]) bool) error {
	m := &member[K, T]{
		key: key, watching: s.Watching, emit: emit, joined: time.Now(),
		limits: Schedule{Policy: s.Policy}, ended: make(chan error, 1),
	}
	exited := b.add(m)
	defer func() {
		if idle := b.remove(m, exited); idle {
			<-exited
		}
	}()
	select {
	case err := <-m.ended:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// add returns the exited channel of the loop that will serve m.
func (b *batch[K, T]) add(m *member[K, T]) chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.members = append(b.members, m)
	if len(b.members) == 1 {
		ctx, stop := context.WithCancel(context.Background())
		previous, exited := b.exited, make(chan struct{})
		b.stop, b.exited, b.next = stop, exited, 0
		go func() {
			defer close(exited)
			if previous != nil {
				<-previous
			}
			b.run(ctx)
		}()
	} else if b.interrupt != nil {
		b.interrupt()
	}
	return b.exited
}

// remove drops m, if it is still a member, and reports whether its loop has been told to stop.
func (b *batch[K, T]) remove(m *member[K, T], exited chan struct{}) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(b.members, m); i >= 0 {
		b.members = slices.Delete(b.members, i, i+1)
	}
	if len(b.members) == 0 {
		b.stop()
	}
	return len(b.members) == 0 || exited != b.exited
}

func (b *batch[K, T]) run(ctx context.Context) {
	var (
		s           = Schedule{Policy: b.policy}
		start       = time.Now()
		asked       []K // the keys that version describes
		version     string
		interrupted int // attempts in a row
	)
	for {
		attemptCtx, cancel := context.WithCancel(ctx)
		// A steady trickle of new keys must not keep every look from finishing.
		members, hold := b.plan(ctx, s.Hold(0), interrupted >= 2, cancel)
		if len(members) == 0 {
			cancel()
			return
		}
		keys := make([]K, len(members))
		for i, m := range members {
			if keys[i] = m.key; !m.last.seen { // it may be a key that has left and come back
				version = ""
			}
		}
		if !slices.Equal(keys, asked) {
			asked, version = keys, ""
		}
		reading, a := attempt(attemptCtx, b.source(keys), Query{Version: version, Hold: hold}, s.policy().RequestTimeout)
		cutShort := a.Err != nil && attemptCtx.Err() != nil
		cancel()
		if cutShort {
			interrupted++
			sleep(ctx, minGap-a.Latency)
			continue
		}
		interrupted = 0
		if !reading.Unchanged {
			version = reading.Version
		}
		for _, m := range members {
			a.Changed = b.update(m, reading, a) || a.Changed
		}
		a.Elapsed = time.Since(start)
		a, _ = s.Next(a) // giving up is for each member to decide
		b.policy.observe(a)
		sleep(ctx, a.Wait)
	}
}

// plan chooses the members to look at next and the hold to ask for. A stopped loop gets none.
func (b *batch[K, T]) plan(
	ctx context.Context, hold time.Duration, urgent bool, interrupt context.CancelFunc,
) ([]*member[K, T], time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ctx.Err() != nil {
		return nil, 0
	}
	if len(b.members) <= b.next {
		b.next = 0
	}
	first := b.next
	b.next += b.size
	members := slices.Clone(b.members[first:min(first+b.size, len(b.members))])
	if urgent || first > 0 || slices.ContainsFunc(members, func(m *member[K, T]) bool { return m.watching && !m.last.seen }) {
		hold = min(hold, 0)
	}
	b.interrupt = nil
	if hold > 0 && len(members) < b.size {
		b.interrupt = interrupt
	}
	return members, hold
}

// update gives m its part of a look, ends its wait if that is due, and reports whether it had news.
func (b *batch[K, T]) update(m *member[K, T], all Reading[map[K]Reading[T]], a Attempt) bool {
	a.Elapsed, a.Changed = time.Since(m.joined), false
	if r, found := all.Value[m.key]; !found && !all.Unchanged {
		a.Err, a.Changed = errMissing, true
	} else if found && !all.Unchanged && m.last.update(r) {
		a.Changed = true
		m.emit(r)
	}
	a, err := m.limits.Next(a)
	m.limits.Policy.observe(a)
	if m.last.Done {
		err = nil
	}
	if m.last.Done || err != nil {
		b.remove(m, nil)
		m.ended <- err
	}
	return a.Changed
}
