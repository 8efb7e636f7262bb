package ingest

import (
	"context"
	"sync"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/queue"
)

// A pause holds back every call of the embedder, since a request for a pause is not about one batch.
type pause struct {
	mu       sync.Mutex
	until    time.Time
	failures int  // calls in a row
	worked   bool // until a call has, an outage may be going on from before this process started
}

// succeeded notes a call that worked, and reports whether that may have ended an outage.
func (p *pause) succeeded() (recovered bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	recovered = !p.worked || p.failures >= outageAfter
	p.failures, p.worked = 0, true
	return recovered
}

// failed notes a call that failed. It returns how many have in a row, and whether the call before this
// one worked. It holds back the next for as long as the hint says, or with none for a time that doubles
// from a tenth of backoff to ten times it.
func (p *pause) failed(hint, backoff time.Duration) (failures int, afterSuccess bool) {
	p.mu.Lock()
	p.failures++
	failures, afterSuccess = p.failures, p.worked && p.failures == 1
	p.mu.Unlock()

	wait := backoff / 10
	if hint == 0 {
		wait = min(wait<<min(failures-1, 10), 10*backoff)
	}
	p.extend(max(hint, wait))
	return failures, afterSuccess
}

// extend holds back the next call for at least d.
func (p *pause) extend(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if d > time.Until(p.until) {
		p.until = time.Now().Add(d)
	}
}

// errStillPaused puts a job back to wait out the pause, at no cost in tries.
var errStillPaused = queue.Snooze(0)

func (p *pause) wait(ctx context.Context) error {
	for giveUp := time.Now().Add(queue.JobTimeout / 2); time.Now().Before(giveUp); {
		p.mu.Lock()
		left := time.Until(p.until)
		p.mu.Unlock()
		if left <= 0 {
			return nil
		}
		if err := sleep(ctx, min(left, time.Until(giveUp))); err != nil {
			return err
		}
	}
	return errStillPaused
}
