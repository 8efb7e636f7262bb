package bidehttp

import (
	"strings"
	"sync"
)

// A notifier wakes the requests that wait for a topic to change. The zero value is ready to use.
type notifier struct {
	mu      sync.Mutex
	waiters map[string]waiterSet
}

type waiterSet map[chan<- struct{}]struct{}

// subscribe returns a channel that receives after any of the topics has changed.
func (n *notifier) subscribe(topics []string) (changes <-chan struct{}, unsubscribe func()) {
	waiter := make(chan struct{}, 1)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.waiters == nil {
		n.waiters = map[string]waiterSet{}
	}
	for _, topic := range topics {
		if n.waiters[topic] == nil {
			n.waiters[topic] = waiterSet{}
		}
		n.waiters[topic][waiter] = struct{}{}
	}
	return waiter, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		for _, topic := range topics {
			if delete(n.waiters[topic], waiter); len(n.waiters[topic]) == 0 {
				delete(n.waiters, topic)
			}
		}
	}
}

func (n *notifier) wake(topic string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.waiters[topic].wake()
}

// wakePrefix wakes every topic that begins with prefix.
func (n *notifier) wakePrefix(prefix string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for topic, waiters := range n.waiters {
		if strings.HasPrefix(topic, prefix) {
			waiters.wake()
		}
	}
}

func (s waiterSet) wake() {
	for waiter := range s {
		select {
		case waiter <- struct{}{}:
		default: // it has yet to see an earlier change
		}
	}
}
