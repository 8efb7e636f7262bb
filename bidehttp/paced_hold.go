package bidehttp

import (
	"cmp"
	"context"
	"time"
)

// maxHold is the longest hold that every Pacer on the way allows.
func (pr *pacedRequest) maxHold() time.Duration {
	if pr == nil {
		return defaultMaxHold
	}
	limit := cmp.Or(max(pr.pacer.MaxHold, 0), defaultMaxHold) // under a negative one, hold refuses
	if pr.outer != nil {
		return min(limit, pr.outer.maxHold())
	}
	return limit
}

// hold begins a long poll: the request gives up its place among those being served, and the time held
// is no measure of load. It may stay for limit, or until drained ends. If ok, the caller must call
// resume.
func (pr *pacedRequest) hold(want time.Duration) (limit time.Duration, drained context.Context, ok bool) {
	anyDrained, drain := context.WithCancel(context.Background())
	if !pr.beginHold(drain) {
		return 0, nil, false
	}
	limit = min(want, pr.maxHold())
	for ; pr != nil; pr = pr.outer {
		limit -= pr.parkedFor // the client's offer covers both
	}
	return max(limit, 0), anyDrained, true
}

// beginHold counts a hold with every Pacer on the way or, if one has no room for it, with none.
func (pr *pacedRequest) beginHold(onDrain func()) bool {
	if pr == nil {
		return true
	}
	pr.leave(true)
	if !pr.outer.beginHold(onDrain) {
		return false
	}
	p := pr.pacer
	p.mu.Lock()
	room := p.MaxHold >= 0 && p.held < cmp.Or(p.MaxHeld, defaultMaxHeld) && p.drained.Err() == nil
	if room {
		p.held++
		pr.heldAt, pr.ignoreDrain = p.now(), context.AfterFunc(p.drained, onDrain)
	}
	pr.spread = !room
	p.mu.Unlock()
	if !room {
		pr.outer.resume()
	}
	return room
}

// resume ends a hold. The request does not take a place again: a crowd woken by one change would
// look like a queue.
func (pr *pacedRequest) resume() {
	for ; pr != nil; pr = pr.outer {
		p := pr.pacer
		p.mu.Lock()
		pr.ignoreDrain()
		p.held--
		pr.heldFor += p.now() - pr.heldAt
		pr.spread = p.drained.Err() != nil
		p.mu.Unlock()
	}
}
