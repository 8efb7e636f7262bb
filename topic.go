package bide

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A Merger is a value of which none may be skipped, such as a page of a feed. In a [Group], the values
// that a slow watcher has not yet taken are merged. One that falls 1,000 values behind gets those and
// then a permanent error, and can resume with [Source.Since].
type Merger[T any] interface {
	// Merge returns the receiver joined with the value that follows it, and alters neither.
	Merge(next T) T
}

const maxUnread = 1000

var errFellBehind = Permanent(fmt.Errorf("the watcher fell %d values behind", maxUnread))

// A topic passes the attempts for one key of a Group to the key's callers. Its context ends when none is
// left.
type topic[T any] struct {
	policy Policy
	start  time.Time
	ctx    context.Context
	stop   context.CancelCauseFunc
	exited chan struct{} // is closed when the loop has returned

	mu          sync.Mutex
	last        latest[T]
	subscribers map[*subscriber[T]]struct{}
	restart     context.CancelFunc // of an attempt that is held before there is any reading
}

// A subscriber is one caller. The topic's mutex guards it.
type subscriber[T any] struct {
	watching bool
	endless  bool // has the limits of Watch
	joined   time.Time
	deadline time.Duration // from joined; zero for none
	limits   limits
	mailbox  mailbox[T]
	wake     chan struct{}
}

type mailbox[T any] struct {
	unread  *Reading[T]
	merged  int   // values in unread
	failure error // of the last attempt
	giveUp  error
}

func newTopic[T any](p Policy) *topic[T] {
	t := &topic[T]{policy: p, start: time.Now(), exited: make(chan struct{}), subscribers: map[*subscriber[T]]struct{}{}}
	t.ctx, t.stop = context.WithCancelCause(context.Background())
	return t
}

// join subscribes, unless the topic has ended.
func (t *topic[T]) join(sub *subscriber[T]) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		return false
	}
	t.subscribers[sub] = struct{}{}
	if t.last.seen {
		sub.mailbox.put(t.last.Reading)
		sub.notify()
	} else if sub.watching && t.restart != nil {
		t.restart()
	}
	return true
}

// leave unsubscribes. The last to leave stops the loop and sees it out, so nothing outlives the call.
func (t *topic[T]) leave(sub *subscriber[T]) {
	t.mu.Lock()
	last := t.drop(sub)
	t.mu.Unlock()
	if last {
		<-t.exited
	}
}

// drop removes a subscriber, and if none is left ends the topic and says so.
func (t *topic[T]) drop(sub *subscriber[T]) (ended bool) {
	delete(t.subscribers, sub)
	if len(t.subscribers) == 0 {
		t.stop(nil)
	}
	return len(t.subscribers) == 0
}

// publish gives each subscriber its part of an attempt, and reports whether any waits for another.
func (t *topic[T]) publish(r Reading[T], a Attempt) (more bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	a.Changed = t.last.update(r)
	for sub := range t.subscribers {
		mail := &sub.mailbox
		a.Elapsed = time.Since(sub.joined)
		mail.failure, mail.giveUp = a.Err, sub.limits.check(t.policy, sub.endless, sub.deadline, a)
		if a.Changed {
			mail.put(r)
		}
		if mail.merged >= maxUnread {
			mail.giveUp = errFellBehind
		}
		if t.last.Done || mail.giveUp != nil {
			t.drop(sub)
		}
		sub.notify()
	}
	return t.ctx.Err() == nil
}

// collect empties a subscriber's mailbox.
func (t *topic[T]) collect(sub *subscriber[T]) mailbox[T] {
	t.mu.Lock()
	defer t.mu.Unlock()
	mail := sub.mailbox
	sub.mailbox.unread, sub.mailbox.merged = nil, 0
	return mail
}

// needs returns the settings of a schedule that serves every subscriber: whether they all watch, and when
// the last of their deadlines is, if they all have one.
func (t *topic[T]) needs() (watching bool, deadline time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	watching, open := true, false
	for sub := range t.subscribers {
		watching = watching && sub.watching
		open = open || sub.deadline == 0
		deadline = max(deadline, sub.joined.Sub(t.start)+sub.deadline)
	}
	if open {
		return watching, 0
	}
	return watching, deadline
}

// mayHold reports whether an attempt may be held, which it may not while a watcher has had no reading.
// If such a watcher joins later, restart is called.
func (t *topic[T]) mayHold(restart context.CancelFunc) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.last.seen {
		return true
	}
	for sub := range t.subscribers {
		if sub.watching {
			return false
		}
	}
	t.restart = restart
	return true
}

// presentFirst is src, held only when [topic.mayHold] allows.
func (t *topic[T]) presentFirst(src Source[T]) Source[T] {
	return func(ctx context.Context, q Query) (Reading[T], error) {
		held, restart := context.WithCancel(ctx)
		defer restart()
		if q.Hold > 0 && t.mayHold(restart) {
			if r, err := src(held, q); err == nil || held.Err() == nil || ctx.Err() != nil {
				return r, err
			}
		}
		q.Hold = min(q.Hold, 0)
		return src(ctx, q)
	}
}

func (m *mailbox[T]) put(r Reading[T]) {
	if m.unread == nil {
		m.merged = 1
	} else if older, ok := any(m.unread.Value).(Merger[T]); ok {
		r.Value = older.Merge(r.Value)
		m.merged++
	}
	m.unread = &r
}

func (s *subscriber[T]) notify() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}
