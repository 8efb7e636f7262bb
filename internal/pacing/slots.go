package pacing

import "time"

const (
	// utilization is the share of the capacity that slots fill. The rest drains the queues that chance
	// builds. "64 uneven workers" need this much to keep their goodput.
	utilization = 0.97

	// maxDelay is the most intervals by which a slot is put off. A hint cannot be recalled.
	maxDelay = 30

	// shuffle is the share by which each delay is varied, to even out the bumps that changes in the
	// estimate leave. More would add to the worst age of a client's data.
	shuffle = 0.1

	// noticeableDelay, as a share of the interval, is the jitter that clients add to a hint anyway.
	noticeableDelay = 0.05

	// gapLag is how many hints pass before a gap in the slots has drained the backlog that it was left
	// for: one until the gap arrives, and its own length.
	gapLag = 1.5
)

// slots is the book of return times. It is a queue of clients that wait at home.
type slots struct {
	last time.Duration // the latest slot that was booked, less its pace

	gap      float64 // the seconds of backlog for which slots have been left empty
	gapUntil time.Duration
}

func (s *slots) delay(now time.Duration) time.Duration { return max(s.last-now, 0) }

// respace allows for a capacity that has been multiplied by factor.
func (s *slots) respace(now time.Duration, factor float64) {
	switch {
	case factor > leap: // there is room for everyone between the slots that were booked
		s.last = now
	case factor != 1:
		s.last = now + scale(s.delay(now), 1/factor)
	}
}

// Book books a return slot for a client that would otherwise return after pace, and returns the time
// until that slot.
func (c *Controller) Book(now, pace time.Duration) time.Duration {
	rate := utilization * c.Capacity(now)
	if c.maxRate > 0 && (rate == 0 || c.maxRate < rate) {
		rate = c.maxRate
	}
	if rate == 0 {
		return pace
	}
	s := &c.slots
	if now > s.gapUntil {
		s.gap = 0
	}
	// Arrivals at the rate of service would leave a backlog standing, so leave a gap as long as it.
	newGap := max(c.backlog()-s.gap, 0)
	longest := maxDelay * c.interval
	delay := min(s.delay(now)+scale(time.Second, min(1/rate+newGap, longest.Seconds())), longest)
	s.last = now + delay
	if newGap > 0 {
		s.gap, s.gapUntil = s.gap+newGap, now+scale(c.interval+delay, gapLag)
	}
	if delay > scale(c.interval, noticeableDelay) {
		c.lastTight = now
	}
	return pace + scale(delay, 1+shuffle*(2*c.rand.Float64()-1))
}

// Spread returns a pace from one to two intervals, for clients that are all sent away at once.
func (c *Controller) Spread() time.Duration { return scale(c.interval, 1+c.rand.Float64()) }

// Delay is about how much a slot booked now would add to its pace.
func (c *Controller) Delay(now time.Duration) time.Duration { return c.slots.delay(now) }
