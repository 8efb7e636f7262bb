package embed

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"sync"
	"time"
)

const (
	// A batch was queued if it took this much longer than the endpoint's best speed explains, and so long that a
	// query behind it would be near its timeout.
	queuedRatio = 1.5
	queuedAfter = queryTimeout / 2

	calmFor = 30 * time.Second // from a sign of overload until the limit may rise again
	jitter  = time.Second      // batches sent within this of each other may arrive in any order
)

var errTimeout = fmt.Errorf("did not answer within %v", requestTimeout)

// A limiter finds how many batches an endpoint serves at once, by additive increase and multiplicative decrease.
// It sets no limit until the endpoint shows one.
type limiter struct {
	mu        sync.Mutex
	limit     int
	batches   map[*batch]struct{} // in flight
	freed     chan struct{}       // closed when one ends
	loweredAt time.Time

	bestPerByte float64 // the least time that a byte has taken, in a batch of bestSize bytes
	bestSize    int
}

type batch struct {
	size    int
	sentAt  time.Time
	timeout *time.Timer
}

func newLimiter() *limiter {
	return &limiter{limit: math.MaxInt, batches: map[*batch]struct{}{}, freed: make(chan struct{})}
}

// do waits for a turn, and calls send with a context that ends if the endpoint stops answering.
func (l *limiter) do(ctx context.Context, size int, send func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	l.mu.Lock()
	for len(l.batches) >= l.limit {
		freed := l.freed
		l.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
			return ctx.Err()
		}
		l.mu.Lock()
	}
	b := &batch{max(size, 1), time.Now(), time.AfterFunc(requestTimeout, func() { cancel(errTimeout) })}
	l.batches[b] = struct{}{}
	l.mu.Unlock()

	err := send(ctx)
	timedOut := !b.timeout.Stop() && err != nil

	l.mu.Lock()
	defer l.mu.Unlock()
	if p := refusalIn(err); err == nil {
		l.answered(b)
	} else if timedOut || p != nil && (p.Status == http.StatusTooManyRequests || p.Status == http.StatusServiceUnavailable) {
		l.lower()
	}
	delete(l.batches, b)
	close(l.freed)
	l.freed = make(chan struct{})
	return err
}

func (l *limiter) answered(b *batch) {
	for other := range l.batches {
		if other.sentAt.Add(jitter).After(b.sentAt) && other.timeout.Stop() {
			other.timeout.Reset(requestTimeout) // it may have stood behind b until now
		}
	}
	took := time.Since(b.sentAt)
	if perByte := float64(took) / float64(b.size); l.bestSize == 0 || perByte < l.bestPerByte {
		l.bestPerByte, l.bestSize = perByte, b.size
	}
	// A small batch is allowed the time of the best one, since some of a request's cost is fixed.
	expected := l.bestPerByte * float64(max(b.size, l.bestSize))
	switch {
	case took > queuedAfter && float64(took) > queuedRatio*expected:
		l.lower()
	case len(l.batches) >= l.limit && time.Since(l.loweredAt) > calmFor && took < requestTimeout/4:
		l.limit++
	}
}

func (l *limiter) lower() {
	l.limit, l.loweredAt = max(1, min(l.limit, len(l.batches))/2), time.Now()
}
