package bide

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"
)

// A Group runs one loop for each key, from when the first caller asks for it until the last one
// leaves. It is safe for concurrent use.
//
// A shared loop runs on no caller's context, so if answers differ by user the key must include the
// user. The policy's limits apply to each caller by itself, from when it joined. The loop keeps the
// pace of Poll while any caller polls, and otherwise that of Watch.
//
// A caller that joins late begins with the latest reading, and one that is slow skips to it, unless T
// is a [Merger].
type Group[K comparable, T any] struct {
	policy Policy
	follow func(K, *topic[T]) // publishes the key's attempts until the topic ends
	jobs   bool               // every key ends some time, so watchers too have the limits of Poll

	mu     sync.Mutex
	topics map[K]*topic[T]
	closed bool
}

// NewGroup returns a Group that polls source(key) for each key. The keys are taken to be on one server:
// they share the policy's [Throttle], or else one of their own.
func NewGroup[K comparable, T any](source func(K) Source[T], p Policy) *Group[K, T] {
	if p.Throttle == nil {
		p.Throttle = new(Throttle)
	}
	follow := func(key K, t *topic[T]) {
		s := Schedule{Policy: p}
		s.Watching, s.Deadline = t.needs()
		for step := range loop(t.ctx, t.presentFirst(source(key)), &s) {
			step.Key = key
			more := t.publish(step.reading, step.Attempt)
			p.observe(step.Attempt, !more)
			s.Watching, s.Deadline = t.needs()
		}
	}
	return &Group[K, T]{policy: p, follow: follow, topics: map[K]*topic[T]{}}
}

// Poll is like the package's [Poll], on the key's shared loop.
func (g *Group[K, T]) Poll(ctx context.Context, key K) (T, error) {
	return lastValue(func(emit func(Reading[T]) bool) error { return g.wait(ctx, key, false, emit) })
}

// Watch is like the package's [Watch], on the key's shared loop.
func (g *Group[K, T]) Watch(ctx context.Context, key K) iter.Seq2[Reading[T], error] {
	return readings(func(emit func(Reading[T]) bool) error { return g.wait(ctx, key, true, emit) })
}

// Stop ends the key's loop, if it has one. Its callers get [ErrStopped] and nothing more. The key
// can be asked for again at once.
func (g *Group[K, T]) Stop(key K) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if t := g.topics[key]; t != nil {
		t.stop(ErrStopped)
	}
}

// Close stops every key, now and in future.
func (g *Group[K, T]) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	for _, t := range g.topics {
		t.stop(ErrStopped)
	}
}

func (g *Group[K, T]) wait(ctx context.Context, key K, watching bool, emit func(Reading[T]) bool) error {
	if ctx.Err() != nil {
		return interruption(ctx, nil)
	}
	sub := &subscriber[T]{
		watching: watching, endless: watching && !g.jobs,
		joined: time.Now(), deadline: timeLeft(ctx), wake: make(chan struct{}, 1),
	}
	t := g.join(key, sub)
	if t == nil {
		return ErrStopped
	}
	defer t.leave(sub)
	for {
		select {
		case <-sub.wake:
		case <-t.ctx.Done():
		case <-ctx.Done():
		}
		stopped := errors.Is(context.Cause(t.ctx), ErrStopped)
		switch mail := t.collect(sub); {
		case ctx.Err() != nil:
			return interruption(ctx, mail.failure)
		case stopped:
			return ErrStopped
		case mail.unread != nil && (!emit(*mail.unread) || mail.unread.Done):
			return nil
		case mail.giveUp != nil:
			return mail.giveUp
		}
	}
}

// join subscribes to the key's topic, whose loop it starts if need be. A closed group has none.
func (g *Group[K, T]) join(key K, sub *subscriber[T]) *topic[T] {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return nil
	}
	previous := g.topics[key]
	if previous != nil && previous.join(sub) {
		return previous
	}
	t := newTopic[T](g.policy)
	t.join(sub)
	g.topics[key] = t
	go func() {
		defer close(t.exited)
		if previous != nil { // attempts for one key must not overlap
			<-previous.exited
		}
		g.follow(key, t)
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.topics[key] == t {
			delete(g.topics, key)
		}
	}()
	return t
}
