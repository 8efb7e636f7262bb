package pacing

import (
	"container/list"
	"time"
)

const (
	// usualPatience is the share of the timescale within which a parked poll must be likely to have
	// its answer. It leaves time for the network and for uneven service, even if the client gives up
	// after one timescale. "64 uneven workers" lose more polls above it, and "64 workers" below.
	usualPatience = 0.6

	// wokenPerAnswer lets the number in flight double with each round of answers, as in TCP's slow
	// start, so that a handler that was hung does not get the whole queue at once.
	wokenPerAnswer = 2
)

// A Waiter is a parked request.
type Waiter struct {
	place *list.Element // nil once it has left the queue
	wake  func(Ticket)
}

// Patience is how long a request may stay parked, given the wait that its client has offered, if any.
func (c *Controller) Patience(offered time.Duration) time.Duration {
	return max(scale(c.timescale, usualPatience), offered)
}

// Park queues a request that Admit has just turned down, unless its answer is expected to take longer
// than patience. When its turn comes, Admit or Done calls wake with its ticket. If patience runs out
// first, or its client goes, the caller must call Unpark.
func (c *Controller) Park(patience time.Duration, wake func(Ticket)) (*Waiter, bool) {
	if e := c.estimator; e != nil && float64(c.parked.Len()+c.inFlight) >= e.capacity*patience.Seconds() {
		return nil, false
	}
	w := &Waiter{wake: wake}
	w.place = c.parked.PushBack(w)
	return w, true
}

// Unpark takes a request out of the queue. It reports false if the request has been woken already.
func (c *Controller) Unpark(w *Waiter) bool {
	if w.place == nil {
		return false
	}
	c.parked.Remove(w.place)
	w.place = nil
	return true
}

// Parked is the number of requests in the queue.
func (c *Controller) Parked() int { return c.parked.Len() }

// wake admits up to most of the parked requests, if there is room.
func (c *Controller) wake(now time.Duration, most int) {
	for ; most > 0 && c.parked.Len() > 0 && c.hasRoom(now); most-- {
		w := c.parked.Front().Value.(*Waiter)
		c.Unpark(w)
		w.wake(c.admit(now))
	}
}

// backlog is the work, in seconds, that is parked or is in flight beyond the limit.
func (c *Controller) backlog() float64 {
	e := c.estimator
	if e == nil {
		return 0
	}
	return (float64(c.parked.Len()) + max(float64(c.inFlight)-e.limit(c.timescale), 0)) / e.capacity
}
