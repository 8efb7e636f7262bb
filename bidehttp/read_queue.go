package bidehttp

import (
	"cmp"
	"container/list"
	"context"
	"sync"
)

// A readQueue limits the reads that run at once. The rest wait in order, with new requests ahead of
// the repeats of held ones, whose clients have an answer already. The zero value is ready to use.
type readQueue struct {
	mu             sync.Mutex
	running        int
	fresh, repeats list.List // of chan struct{}, which is closed to give a read its turn
}

// enter waits for a read's turn, or not at all if limit is not positive. The caller must call leave
// when the read ends.
func (q *readQueue) enter(ctx context.Context, limit int, repeat bool) (leave func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if limit <= 0 {
		return func() {}, nil
	}
	q.mu.Lock()
	if q.running < limit {
		q.running++
		q.mu.Unlock()
		return q.leave, nil
	}
	waiting, turn := &q.fresh, make(chan struct{})
	if repeat {
		waiting = &q.repeats
	}
	place := waiting.PushBack(turn)
	q.mu.Unlock()

	select {
	case <-turn:
		return q.leave, nil
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	select {
	case <-turn: // it came too late
		q.passTurn()
	default:
		waiting.Remove(place)
	}
	return nil, ctx.Err()
}

func (q *readQueue) leave() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.passTurn()
}

func (q *readQueue) waiting() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.fresh.Len() + q.repeats.Len()
}

func (q *readQueue) passTurn() {
	next := cmp.Or(q.fresh.Front(), q.repeats.Front())
	if next == nil {
		q.running--
		return
	}
	q.fresh.Remove(next) // each list removes only its own
	q.repeats.Remove(next)
	close(next.Value.(chan struct{}))
}
