// Package pacing is the arithmetic by which a server sets the speed of a crowd of pollers.
//
// Slow is not the same as full. Behind a bottleneck a request's latency grows with the number of
// requests ahead of it, and otherwise it does not. A [Controller] does nothing until it sees that growth.
// Then it measures how many requests are served a second, tells each client to return in a slot of its
// own at a little under that rate, and refuses what would only queue. Slots book future arrivals and do
// not react to past ones, so the long lag between a hint and its effect causes no oscillation.
//
// Time is an argument, counted from any fixed moment, and there are no timers or goroutines, so the
// simulator runs the very code that a server does. Every threshold is a share of the polling interval.
package pacing

import (
	"math/rand/v2"
	"time"
)

const (
	// utilization is the share of the capacity that slots fill.
	utilization = 0.9

	// maxDelay is the most intervals by which a slot is put off. A hint cannot be recalled.
	maxDelay = 30

	// calmIntervals without a refusal or a noticeable delay end an overload.
	calmIntervals = 3
)

// A Controller admits requests and hands out return slots. It keeps nothing for each client, and is not
// safe for concurrent use.
type Controller struct {
	interval time.Duration
	maxRate  float64
	rand     *rand.Rand

	inFlight     int
	lastAdmitted time.Duration
	watchdog     watchdog

	open      *sampleWindow
	judged    time.Duration // the end of the latest window that was judged
	estimator capacityEstimator
	lastTight time.Duration // when the estimator last held anyone back

	lastSlot time.Duration // the latest slot that was booked, less its pace
}

// A Ticket stands for one admitted request.
type Ticket struct {
	window   *sampleWindow
	admitted time.Duration
	inFlight int
}

// New returns a Controller for clients that normally return after interval, which must be positive.
// If maxRate is positive, it books no more slots a second than that.
func New(interval time.Duration, maxRate float64, r *rand.Rand) *Controller {
	c := &Controller{interval: interval, maxRate: maxRate, rand: r, watchdog: watchdog{typical: interval}}
	c.openWindow(0)
	return c
}

// Admit reports whether to serve a request. If so, the caller must later hand the ticket to Done.
func (c *Controller) Admit(now time.Duration) (Ticket, bool) {
	if c.estimator.engaged() && c.Capacity(now) == 0 {
		c.estimator = capacityEstimator{}
	}
	hung := c.watchdog.hung(now, c.interval, c.inFlight)
	full := c.estimator.engaged() && float64(c.inFlight) >= c.estimator.limit
	// One gets in now and then in any case, or requests that never end would shut the door for good.
	if (hung || full) && now-c.lastAdmitted < c.watchdog.patience(c.interval) {
		c.open.shed++
		c.lastTight = now
		return Ticket{}, false
	}
	c.inFlight++
	c.lastAdmitted = now
	return Ticket{window: c.enroll(now), admitted: now, inFlight: c.inFlight}, true
}

// enroll adds a request to the open window, and closes that if it is now large and long enough.
func (c *Controller) enroll(now time.Duration) *sampleWindow {
	joined := c.open
	joined.admitted++
	joined.pending++
	span := c.interval / 40
	if c.estimator.engaged() {
		span = c.interval / 10
	}
	if joined.admitted >= joined.size && now-joined.began >= span {
		joined.ended = now
		c.openWindow(now)
	}
	return joined
}

func (c *Controller) openWindow(now time.Duration) {
	size := 32 // noticing an overload must be quick, and measuring it exact
	if c.estimator.engaged() {
		size = 64
	}
	c.open = &sampleWindow{
		began: now,
		size:  max(size, c.inFlight), // or the number in flight would hardly vary within it
		quick: min(c.watchdog.typical/8, c.interval/100),
	}
}

// Done ends a request. It was not answered if it failed, or if its client had gone.
func (c *Controller) Done(now time.Duration, t Ticket, answered bool) {
	c.inFlight--
	c.watchdog.end(now-t.admitted, answered, c.inFlight)
	t.window.add(t.inFlight, now-t.admitted)
	// A window that a straggler held up is dropped once a later one has been judged.
	if t.window.pending == 0 && t.window.ended > c.judged {
		c.judge(now, t.window)
	}
}

func (c *Controller) judge(now time.Duration, complete *sampleWindow) {
	c.judged = complete.ended
	before := c.estimator.capacity
	c.estimator.judge(complete, c.interval, c.interval+c.Delay(now))
	switch after := c.estimator.capacity; {
	case before == 0:
		c.lastTight = now
	case after > 2*before:
		// There is now room between the slots that were booked.
		c.lastSlot = now + scale(c.Delay(now), before/after)
	}
}

// Book books a return slot for a client that would otherwise return after pace, and returns the time
// until that slot.
func (c *Controller) Book(now, pace time.Duration) time.Duration {
	rate := utilization * c.estimator.capacity
	if c.maxRate > 0 && (rate == 0 || c.maxRate < rate) {
		rate = c.maxRate
	}
	if rate == 0 {
		return pace
	}
	longest := maxDelay * c.interval
	delay := min(c.Delay(now)+scale(time.Second, min(1/rate, longest.Seconds())), longest)
	c.lastSlot = now + delay
	if delay > c.interval/20 {
		c.lastTight = now
	}
	// Shuffling the slots evens out the bumps that changes in the estimate leave.
	return pace + scale(delay, 0.8+0.4*c.rand.Float64())
}

// Spread returns a pace from one to two intervals, for clients that are all sent away at once.
func (c *Controller) Spread() time.Duration { return scale(c.interval, 1+c.rand.Float64()) }

// Delay is about how much a slot booked now would add to its pace.
func (c *Controller) Delay(now time.Duration) time.Duration { return max(c.lastSlot-now, 0) }

// Capacity is the requests a second that the handler is thought to serve, or zero if it is not
// overloaded.
func (c *Controller) Capacity(now time.Duration) float64 {
	if now-c.lastTight > calmIntervals*c.interval {
		return 0
	}
	return c.estimator.capacity
}

// InFlight is the number of requests admitted and not done.
func (c *Controller) InFlight() int { return c.inFlight }

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }
