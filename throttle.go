package bide

import (
	"context"
	"sync"
	"time"
)

// The test of 200 jobs behind a quota fixes these. Rates are in attempts a second.
const (
	startRate   = 20  // is under most quotas
	slowestRate = 0.2 // still finds out soon that a quota has been renewed

	// burst is how far attempts may run ahead of the rate, so that a few waits all begin at once.
	burst = 250 * time.Millisecond

	// Each refusal multiplies the rate by slowDown, so the further it is over the quota, the faster it
	// falls. Many attempts in flight may be refused at once, so it falls by half at most in a second.
	slowDown = 0.92

	// Each attempt that comes faster than the rate adds to it: nothing just after a refusal, and more as
	// that recedes, up to maxGain, which doubles the rate in a second, after calmAfter.
	maxGain   = 0.7
	calmAfter = 20 * time.Second
)

// A Throttle makes waits share a quota that they do not know. Set it as [Policy.Throttle] for all the
// waits on one server.
//
// It lets attempts begin in turn: 20 a second at first, and twice as many each second for as long as
// more are waiting. A refusal, from [Refused] or [RetryAfter], slows them all down, and its hint
// pauses them all.
//
// The zero Throttle is ready to use, and safe for concurrent use. Do not copy one after first use.
type Throttle struct {
	once sync.Once

	// Each channel has room for one waiter, and lets the others in in order. A waiter needs both, except
	// that one who has just been refused has been through the queue already.
	queue, turn chan struct{}

	mu        sync.Mutex
	rate      float64
	next      time.Time // when the next attempt may begin
	pauseEnds time.Time // as the hints have it
	refusedAt time.Time
	floor     float64 // of the rate, until floorEnds
	floorEnds time.Time
}

// wait returns when an attempt may begin, and says how much of that time hints ordered. Its error is the
// context's. A nil Throttle never waits.
func (t *Throttle) wait(ctx context.Context, refused bool) (paused time.Duration, err error) {
	if t == nil {
		return 0, ctx.Err()
	}
	start := time.Now()
	t.once.Do(func() { t.queue, t.turn, t.rate = make(chan struct{}, 1), make(chan struct{}, 1), startRate })
	if !refused {
		defer enter(ctx, t.queue)()
	}
	defer enter(ctx, t.turn)()
	for ctx.Err() == nil {
		delay := t.take(time.Now())
		if delay <= 0 {
			return t.pausedSince(start), nil
		}
		sleep(ctx, delay)
	}
	return 0, ctx.Err()
}

func (t *Throttle) pausedSince(start time.Time) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return min(max(t.pauseEnds.Sub(start), 0), time.Since(start))
}

// enter takes the room in a channel, unless ctx ends first.
func enter(ctx context.Context, room chan struct{}) (leave func()) {
	select {
	case room <- struct{}{}:
		return func() { <-room }
	case <-ctx.Done():
		return func() {}
	}
}

// take counts an attempt that begins now, or returns how long it must wait first.
func (t *Throttle) take(now time.Time) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Before(t.next) {
		return t.next.Sub(now)
	}
	if earliest := now.Add(-burst); t.next.Before(earliest) {
		t.next = earliest
	} else {
		t.rate += maxGain * min(now.Sub(t.refusedAt).Seconds()/calmAfter.Seconds(), 1)
	}
	t.next = t.next.Add(scale(time.Second, 1/t.rate))
	return 0
}

// refuse records a refusal, whose hint may be zero.
func (t *Throttle) refuse(hint time.Duration) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if resume := now.Add(hint); hint > 0 && resume.After(t.next) {
		t.next, t.pauseEnds = resume, resume
	}
	if now.After(t.floorEnds) {
		t.floor, t.floorEnds = max(t.rate/2, slowestRate), now.Add(time.Second)
	}
	t.rate, t.refusedAt = max(t.rate*slowDown, t.floor), now
}
