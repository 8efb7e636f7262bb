// Package pacing is the arithmetic by which a server sets the speed of a crowd of pollers.
package pacing

import (
	"math/rand/v2"
	"time"
)

// A Controller admits requests and hands out return slots. It is not safe for concurrent use.
type Controller struct {
	interval time.Duration
	maxRate  float64
	rand     *rand.Rand
	inFlight int
	next     time.Duration
}

// A Ticket stands for one admitted request.
type Ticket struct{}

// New returns a Controller for clients that normally return after interval.
func New(interval time.Duration, maxRate float64, r *rand.Rand) *Controller {
	return &Controller{interval: interval, maxRate: maxRate, rand: r}
}

// Admit reports whether a request should be served.
func (c *Controller) Admit(now time.Duration) (Ticket, bool) { c.inFlight++; return Ticket{}, true }

// Done ends a request that was served.
func (c *Controller) Done(now time.Duration, t Ticket) { c.inFlight-- }

// Release ends a request whose duration says nothing about load.
func (c *Controller) Release(now time.Duration, t Ticket) { c.inFlight-- }

// Book books a return slot and returns the time until then.
func (c *Controller) Book(now, pace time.Duration) time.Duration {
	if c.maxRate == 0 {
		return pace
	}
	c.next = max(c.next, now) + time.Duration(float64(time.Second)/c.maxRate)
	return pace + c.next - now
}

// Spread returns a pace drawn between one and two intervals.
func (c *Controller) Spread() time.Duration {
	return c.interval + time.Duration(c.rand.Int64N(int64(c.interval)))
}

// Delay is how much is now being added to hints.
func (c *Controller) Delay(now time.Duration) time.Duration { return max(c.next-now, 0) }

// Capacity is the rate that the crowd is being fitted to, or zero.
func (c *Controller) Capacity() float64 { return c.maxRate }

// InFlight is the number of requests being served.
func (c *Controller) InFlight() int { return c.inFlight }
