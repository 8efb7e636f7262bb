// Package pacing is the arithmetic by which a server sets the speed of a crowd of pollers.
//
// Slow is not the same as full. Behind a bottleneck a request's latency grows with the number of requests
// ahead of it, and otherwise it does not. A [Controller] does nothing until it sees that growth. Then it
// estimates how many requests are served a second, and tells each client to return in a slot of its own
// at a little under that rate. It limits the requests in flight, parks the excess, and refuses only what
// would wait too long. Slots book future arrivals and do not react to past ones, so the long lag between
// a hint and its effect causes no oscillation.
//
// Time is an argument, counted from any fixed moment, and there are no timers or goroutines, so the
// simulator runs the very code that a server does. Where a comment quotes a name, such as "one worker",
// that is the case in internal/sim's tests that depends on the constant.
package pacing

import (
	"container/list"
	"math/rand/v2"
	"time"
)

const (
	// maxTimescale is the request timeout of bide's clients. A longer interval does not make them
	// more patient.
	maxTimescale = 10 * time.Second

	// calmIntervals in which nobody is parked, refused or noticeably delayed end an overload.
	calmIntervals = 3
)

// A Controller admits requests and hands out return slots. It keeps nothing for each client, and is not
// safe for concurrent use.
type Controller struct {
	interval  time.Duration
	timescale time.Duration // every threshold of latency is a share of it
	maxRate   float64
	rand      *rand.Rand

	inFlight     int
	lastAdmitted time.Duration
	parked       list.List // of *Waiter, oldest first
	watchdog     watchdog

	open      *sampleWindow
	judged    time.Duration // the end of the latest window that was judged
	detector  overloadDetector
	estimator *capacityEstimator // nil unless there is an overload
	lastTight time.Duration      // when anyone was last held back

	slots slots
}

// A Ticket stands for one admitted request.
type Ticket struct {
	window   *sampleWindow
	admitted time.Duration
	inFlight int // when it was admitted, itself included
}

// New returns a Controller for clients that normally return after interval, which must be positive.
// If maxRate is positive, it books no more slots a second than that.
func New(interval time.Duration, maxRate float64, r *rand.Rand) *Controller {
	c := &Controller{interval: interval, timescale: min(interval, maxTimescale), maxRate: maxRate, rand: r}
	c.watchdog = watchdog{timescale: c.timescale, typical: c.timescale}
	c.detector = overloadDetector{timescale: c.timescale}
	c.openWindow(0)
	return c
}

// Admit reports whether to serve a request now. If so, the caller must later hand the ticket to Done.
// If not, it may try Park.
func (c *Controller) Admit(now time.Duration) (Ticket, bool) {
	if c.Capacity(now) == 0 {
		c.estimator = nil
	}
	if c.parked.Len() == 0 && c.hasRoom(now) {
		return c.admit(now), true
	}
	c.wake(now, 1)
	c.lastTight = now
	return Ticket{}, false
}

func (c *Controller) hasRoom(now time.Duration) bool {
	hung := c.watchdog.hung(now, c.inFlight)
	full := c.estimator != nil && float64(c.inFlight) >= c.estimator.limit(c.timescale)
	// One gets in now and then in any case, or requests that never end would shut the door for good.
	return !hung && !full || now-c.lastAdmitted >= c.watchdog.patience()
}

func (c *Controller) admit(now time.Duration) Ticket {
	c.inFlight++
	c.lastAdmitted = now
	t := Ticket{window: c.open, admitted: now, inFlight: c.inFlight}
	if c.open.enroll(now) {
		c.openWindow(now)
	}
	return t
}

func (c *Controller) openWindow(now time.Duration) {
	w := &sampleWindow{
		began: now,
		size:  max(detectingSize, c.inFlight), // or the number in flight would hardly vary within it
		span:  scale(c.timescale, detectingSpan),
		quick: min(scale(c.watchdog.typical, quickOfTypical), scale(c.timescale, negligibleWait)),
	}
	if c.estimator != nil {
		w.size, w.span = estimatingSize, scale(c.timescale, estimatingSpan)
	}
	c.open = w
}

// Done ends a request. It was not answered if it failed, or if its client had gone.
func (c *Controller) Done(now time.Duration, t Ticket, answered bool) {
	c.inFlight--
	c.watchdog.end(t.admitted, now, answered, c.inFlight)

	// A window that a straggler held up is dropped once a later one has been judged.
	var complete *sampleWindow
	if t.window.add(t, now-t.admitted) && t.window.ended > c.judged {
		complete, c.judged = t.window, t.window.ended
	}
	if c.estimator == nil {
		c.detect(now, t, complete)
	} else {
		c.estimate(now, complete)
	}
	c.wake(now, wokenPerAnswer)
}

func (c *Controller) detect(now time.Duration, t Ticket, complete *sampleWindow) {
	c.estimator = c.detector.answer(now, t, c.inFlight)
	if c.estimator == nil && complete != nil {
		c.estimator = c.detector.judge(complete)
	}
	if c.estimator != nil {
		// Windows that began earlier may hold requests from before the fall in capacity.
		c.detector, c.judged, c.lastTight = overloadDetector{timescale: c.timescale}, now, now
		c.openWindow(now)
	}
}

func (c *Controller) estimate(now time.Duration, complete *sampleWindow) {
	if complete != nil && c.estimator.refuted(complete, c.timescale) {
		c.estimator, c.slots = nil, slots{}
		return
	}
	before := c.estimator.capacity
	c.estimator.answer(now, c.inFlight)
	if complete != nil {
		c.estimator.judge(complete, c.interval+c.Delay(now))
	}
	c.slots.respace(now, c.estimator.capacity/before)
}

// Capacity is the requests a second that the handler is thought to serve, or zero if it is not
// overloaded.
func (c *Controller) Capacity(now time.Duration) float64 {
	if c.estimator == nil || now-c.lastTight > calmIntervals*c.interval {
		return 0
	}
	return c.estimator.capacity
}

// InFlight is the number of requests admitted and not done.
func (c *Controller) InFlight() int { return c.inFlight }

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }
