package bide

import (
	"cmp"
	"context"
	"iter"
	"sync"
)

// A Group runs one loop for each key, from when the first caller asks for it until the last one
// leaves. It is safe for concurrent use.
//
// A shared loop runs on no caller's context, so if answers differ by user the key must include the
// user. It takes the defaults of the call that started it: those of Poll or of Watch, with or
// without a deadline.
//
// A caller that joins late begins with the latest reading, and one that is slow skips to it. If
// nothing may be skipped, as with the pages of a feed, give T a method Merge(next T) T: the values
// that a slow caller has not yet taken are then merged.
type Group[K comparable, T any] struct {
	policy Policy
	follow followFunc[K, T]

	mu     sync.Mutex
	loops  map[K]*sharedLoop[T]
	closed bool
}

// A followFunc passes the news of one key to emit until the key's wait ends, as run does.
type followFunc[K comparable, T any] func(ctx context.Context, key K, s Schedule, emit func(Reading[T]) bool) error

// The fields of sharedLoop and subscriber are guarded by the group's mutex.
type sharedLoop[T any] struct {
	ctx         context.Context
	stop        context.CancelCauseFunc
	exited      chan struct{}
	err         error // set before exited is closed
	failure     error // of the last attempt
	latest      *Reading[T]
	subscribers map[*subscriber[T]]struct{}
}

type subscriber[T any] struct {
	unread *Reading[T]
	wake   chan struct{}
}

// NewGroup returns a Group that polls source(key) for each key.
func NewGroup[K comparable, T any](source func(K) Source[T], p Policy) *Group[K, T] {
	return newGroup(p, func(ctx context.Context, key K, s Schedule, emit func(Reading[T]) bool) error {
		return run(ctx, source(key), s, emit)
	})
}

func newGroup[K comparable, T any](p Policy, follow followFunc[K, T]) *Group[K, T] {
	return &Group[K, T]{policy: p, follow: follow, loops: map[K]*sharedLoop[T]{}}
}

// Poll is like the package's [Poll], on the key's shared loop.
func (g *Group[K, T]) Poll(ctx context.Context, key K) (T, error) {
	var value T
	err := g.receive(ctx, key, false, func(r Reading[T]) bool {
		value = r.Value
		return true
	})
	return value, err
}

// Watch is like the package's [Watch], on the key's shared loop.
func (g *Group[K, T]) Watch(ctx context.Context, key K) iter.Seq2[Reading[T], error] {
	return readings(func(emit func(Reading[T]) bool) error { return g.receive(ctx, key, true, emit) })
}

// Stop ends the key's loop, if it has one. Its callers get [ErrStopped] and nothing more. The key
// can be asked for again at once.
func (g *Group[K, T]) Stop(key K) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if l := g.loops[key]; l != nil {
		l.stop(ErrStopped)
	}
}

// Close stops every key, now and in future.
func (g *Group[K, T]) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	for _, l := range g.loops {
		l.stop(ErrStopped)
	}
}

func (g *Group[K, T]) receive(ctx context.Context, key K, watching bool, emit func(Reading[T]) bool) error {
	if ctx.Err() != nil {
		return interruption(ctx, nil)
	}
	s := Schedule{Policy: g.policy, Watching: watching}
	if _, ok := ctx.Deadline(); ok {
		s.Policy.Patience = cmp.Or(s.Policy.Patience, none)
	}
	l, sub := g.join(key, s)
	if l == nil {
		return ErrStopped
	}
	defer g.leave(l, sub)
	for {
		exited := false
		select {
		case <-sub.wake:
		case <-l.exited:
			exited = true
		case <-ctx.Done():
		}
		g.mu.Lock()
		unread, failure := sub.unread, l.failure
		sub.unread = nil
		g.mu.Unlock()

		switch {
		case ctx.Err() != nil:
			return interruption(ctx, failure)
		case l.ctx.Err() != nil:
			return ErrStopped
		case unread != nil && (!emit(*unread) || unread.Done):
			return nil
		case exited:
			return l.err
		}
	}
}

// join subscribes to the key's loop, which it starts if need be. A closed group has none.
func (g *Group[K, T]) join(key K, s Schedule) (*sharedLoop[T], *subscriber[T]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return nil, nil
	}
	l := g.loops[key]
	if l == nil || l.ctx.Err() != nil {
		l = g.start(key, s, l)
	}
	sub := &subscriber[T]{wake: make(chan struct{}, 1)}
	l.subscribers[sub] = struct{}{}
	if l.latest != nil {
		sub.deliver(*l.latest)
	}
	return l, sub
}

// start begins a loop for the key once its stopped predecessor, if any, has exited.
func (g *Group[K, T]) start(key K, s Schedule, previous *sharedLoop[T]) *sharedLoop[T] {
	l := &sharedLoop[T]{exited: make(chan struct{}), subscribers: map[*subscriber[T]]struct{}{}}
	l.ctx, l.stop = context.WithCancelCause(context.Background())
	g.loops[key] = l
	s.Policy.Observe = func(a Attempt) {
		g.mu.Lock()
		l.failure = a.Err
		g.mu.Unlock()
		g.policy.observe(a)
	}
	go func() {
		if previous != nil {
			<-previous.exited
		}
		l.err = g.follow(l.ctx, key, s, func(r Reading[T]) bool {
			g.mu.Lock()
			defer g.mu.Unlock()
			l.latest = &r
			for sub := range l.subscribers {
				sub.deliver(r)
			}
			return true
		})
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.loops[key] == l {
			delete(g.loops, key)
		}
		close(l.exited)
	}()
	return l
}

// leave unsubscribes. The last to leave stops the loop and sees it out, so nothing outlives the call.
func (g *Group[K, T]) leave(l *sharedLoop[T], sub *subscriber[T]) {
	g.mu.Lock()
	delete(l.subscribers, sub)
	last := len(l.subscribers) == 0
	if last {
		l.stop(ErrStopped)
	}
	g.mu.Unlock()
	if last {
		<-l.exited
	}
}

func (s *subscriber[T]) deliver(r Reading[T]) {
	if s.unread != nil {
		if older, ok := any(s.unread.Value).(interface{ Merge(next T) T }); ok {
			r.Value = older.Merge(r.Value)
		}
	}
	s.unread = &r
	select {
	case s.wake <- struct{}{}:
	default:
	}
}
