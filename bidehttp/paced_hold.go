package bidehttp

import (
	"cmp"
	"time"
)

// hold parks the request: it gives up its place among those being served, and the time held is no
// measure of load. It may stay for limit, or until drained closes. If ok, the caller must call resume.
func (pr *pacedRequest) hold(want time.Duration) (limit time.Duration, drained <-chan struct{}, ok bool) {
	if pr == nil {
		return min(want, defaultMaxHold), nil, true
	}
	pr.leave(true)
	p := pr.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.draining || p.held >= cmp.Or(p.MaxHeld, defaultMaxHeld) {
		pr.spread = true
		return 0, nil, false
	}
	p.held++
	pr.heldAt = p.now()
	return min(want, cmp.Or(p.MaxHold, defaultMaxHold)), p.drained, true
}

// resume ends a hold. The request does not take a place again: a crowd woken by one change would
// look like a queue.
func (pr *pacedRequest) resume() {
	if pr == nil {
		return
	}
	p := pr.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held--
	pr.heldFor += p.now() - pr.heldAt
	pr.spread = p.draining
}

func (pr *pacedRequest) maxHold() time.Duration {
	if pr == nil {
		return defaultMaxHold
	}
	return cmp.Or(pr.pacer.MaxHold, defaultMaxHold)
}
