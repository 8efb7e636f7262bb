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
// source(keys) reads up to size keys at once, and its value has a reading for each. A key that it
// leaves out does not exist, which is a permanent error. Past size keys, an attempt is held on the
// oldest, and then the rest are read in turn, unheld.
//
// The policy's defaults are those of [Poll], for watchers too.
func NewBatch[K comparable, T any](source func(keys []K) Source[map[K]Reading[T]], size int, p Policy) *Group[K, T] {
	b := &batch[K, T]{source: source, size: max(size, 1), policy: p}
	return &Group[K, T]{policy: p, follow: b.follow, jobs: true, topics: map[K]*topic[T]{}}
}

// maxRestarts is how often one attempt may begin again to take in new keys, before it is made unheld. A
// steady trickle of keys must not keep it from ever finishing.
const maxRestarts = 2

var errMissing = Permanent(errors.New("no such job"))

type batch[K comparable, T any] struct {
	source func([]K) Source[map[K]Reading[T]]
	size   int
	policy Policy

	mu      sync.Mutex
	members []member[K, T]     // oldest first
	next    int                // the first member of the next attempt
	stop    context.CancelFunc // of the loop, which runs while there are members
	exited  chan struct{}      // of the latest loop
	restart context.CancelFunc // of the held attempt in flight, if it has room for another key

	// Only the loop touches these.
	asked   []member[K, T] // in the latest attempt
	version string         // of the reading for those
}

type member[K comparable, T any] struct {
	key K
	*topic[T]
}

func (b *batch[K, T]) follow(key K, t *topic[T]) {
	m := member[K, T]{key, t}
	b.add(m)
	<-t.ctx.Done()
	if exited := b.remove(m); exited != nil {
		<-exited
	}
}

func (b *batch[K, T]) add(m member[K, T]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.members = append(b.members, m); len(b.members) > 1 {
		if b.restart != nil {
			b.restart()
		}
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	previous, exited := b.exited, make(chan struct{})
	b.stop, b.exited, b.next = stop, exited, 0
	go func() {
		defer close(exited)
		if previous != nil { // attempts must not overlap
			<-previous
		}
		b.run(ctx)
	}()
}

// remove drops m. If it was the last, it stops the loop and returns a channel that closes at its exit.
func (b *batch[K, T]) remove(m member[K, T]) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.members = slices.DeleteFunc(b.members, func(other member[K, T]) bool { return other == m })
	if len(b.members) > 0 {
		return nil
	}
	b.stop()
	return b.exited
}

func (b *batch[K, T]) run(ctx context.Context) {
	defer func() { b.asked = nil }()
	for step := range loop(ctx, b.read, &Schedule{Policy: b.policy}) { // giving up is for each caller to decide
		if len(b.asked) == 0 {
			continue
		}
		for _, m := range b.asked {
			r, found := step.reading.Value[m.key]
			a := step.Attempt
			if r.Unchanged = r.Unchanged || step.reading.Unchanged || !found; !found && !step.reading.Unchanged {
				a.Err = errMissing
			}
			m.publish(r, a)
		}
		step.Key = keysOf(b.asked)
		b.policy.observe(step.Attempt, false)
	}
}

// read is the source of the batch's loop. It asks about the next members, and begins again if a new
// key, or a watcher with no reading, comes while it is held.
func (b *batch[K, T]) read(ctx context.Context, q Query) (r Reading[map[K]Reading[T]], err error) {
	for restarts := 0; ; restarts++ {
		if restarts == maxRestarts {
			q.Hold = min(q.Hold, 0)
		}
		start := time.Now()
		held, restart := context.WithCancel(ctx)
		members, hold := b.plan(q.Hold, restart)
		if !slices.Equal(members, b.asked) {
			b.asked, b.version = members, ""
		}
		if len(members) == 0 || ctx.Err() != nil { // the last have ended, and are about to stop the loop
			restart()
			return Reading[map[K]Reading[T]]{Unchanged: true, Held: true}, ctx.Err()
		}
		query := q
		query.Version, query.Hold = b.version, hold
		r, err = b.source(keysOf(members))(held, query)
		restarted := err != nil && held.Err() != nil && ctx.Err() == nil
		restart()
		if !restarted {
			if err == nil && (!r.Unchanged || r.Version != "") {
				b.version = r.Version
			}
			return r, err
		}
		sleep(ctx, minGap-time.Since(start))
		q.Hold = max(q.Hold-time.Since(start), 0) // the attempt's timeout runs on
	}
}

// plan chooses the members to ask about next, and the hold to ask for.
func (b *batch[K, T]) plan(hold time.Duration, restart context.CancelFunc) ([]member[K, T], time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	live := slices.DeleteFunc(slices.Clone(b.members), func(m member[K, T]) bool { return m.ctx.Err() != nil })
	if len(live) <= b.next {
		b.next = 0
	}
	first := b.next
	b.next += b.size
	members := live[first:min(b.next, len(live))]
	if hold > 0 && (first > 0 || slices.ContainsFunc(members, func(m member[K, T]) bool { return !m.mayHold(restart) })) {
		hold = 0
	}
	b.restart = nil
	if hold > 0 && len(members) < b.size {
		b.restart = restart
	}
	return members, hold
}

func keysOf[K comparable, T any](members []member[K, T]) []K {
	keys := make([]K, len(members))
	for i, m := range members {
		keys[i] = m.key
	}
	return keys
}
