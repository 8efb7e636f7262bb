package bide

import "time"

// A Pace sets the gap between the end of one attempt and the start of the next.
//
// The gap doubles after an attempt that failed or was slow, up to MaxInterval, and halves after a good
// one, down to Interval. Where no attempt counts as slow, one good attempt brings it all the way back.
type Pace struct {
	// Interval is the usual gap; a source's hint can only lengthen it. With no Interval, the loop
	// returns when the source tells it to, and without a hint after 2 s (Poll) or 10 s (Watch).
	Interval time.Duration

	// MaxInterval caps the gap, though not a hint. The default is 10 s for Poll and 30 s for Watch.
	// With none, the gap never grows.
	MaxInterval time.Duration

	// Slow is the latency from which an attempt counts as slow. Time spent held does not count. The
	// default is none for Poll and 1 s for Watch.
	Slow time.Duration

	// Ramp doubles the gap after every attempt, good or bad.
	Ramp bool

	// NoRecover leaves the gap as it is after a good attempt.
	NoRecover bool
}

// next returns the gap that follows gap, which is zero after the first attempt.
func (p Pace) next(gap time.Duration, troubled bool) time.Duration {
	first := gap == 0
	gap = max(gap, p.Interval)
	switch {
	case p.Ramp && first:
		return gap
	case p.Ramp || troubled:
		return min(2*gap, p.limit())
	case p.NoRecover:
		return gap
	case p.Slow > 0:
		return max(gap/2, p.Interval)
	default:
		return p.Interval
	}
}

func (p Pace) limit() time.Duration { return max(p.Interval, p.MaxInterval) }
