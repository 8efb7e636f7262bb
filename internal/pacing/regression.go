package pacing

import (
	"math"
	"time"
)

const (
	// A slope means nothing with fewer samples than this, or less variance in the number in flight.
	minSamples  = 12
	minVariance = 0.5

	// Latency drifts if, the passing of time aside, its slope is under driftSlope by driftErrors
	// standard errors. With a higher bar, the queue of "three replicas" can pass for a drift.
	driftSlope  = 0.15
	driftErrors = 2
)

// A regression fits least-squares lines to the latency of requests.
type regression struct {
	origin                                           time.Duration // keeps the sums of times small
	latencyByInFlight, latencyByTime, inFlightByTime samples
}

func (r *regression) add(t Ticket, latency time.Duration) {
	if r.latencyByTime.count == 0 {
		r.origin = t.admitted
	}
	at, inFlight := (t.admitted - r.origin).Seconds(), float64(t.inFlight)
	r.latencyByInFlight.add(inFlight, latency.Seconds())
	r.latencyByTime.add(at, latency.Seconds())
	r.inFlightByTime.add(at, inFlight)
}

// queueing is how closely latency follows the number in flight: 0 if not at all, as when each request
// has a worker to itself, and 1 if in proportion, as in a queue. It is the slope of the line, relative
// to the means, and comes with its standard error.
func (r *regression) queueing() (slope, stdErr float64) {
	return r.slope(r.latencyByInFlight.centred())
}

// drifts reports whether latency surely follows the clock, and not the number in flight. In a handler
// that "slows by degrees" all three rise together, as in a queue that grows. But only in a queue does
// a chance burst of arrivals add to the latency.
func (r *regression) drifts() bool {
	xx, yy, xy := r.latencyByInFlight.centred()
	tt, _, ty := r.latencyByTime.centred()
	_, _, tx := r.inFlightByTime.centred()
	slope, stdErr := r.slope(xx-tx*tx/tt, yy-ty*ty/tt, xy-tx*ty/tt)
	return math.Abs(slope)+driftErrors*stdErr < driftSlope
}

func (r *regression) slope(xx, yy, xy float64) (slope, stdErr float64) {
	s := r.latencyByInFlight
	if telling := s.count >= minSamples && xx >= minVariance && s.y > 0; !telling {
		return 0, math.Inf(1)
	}
	unexplained := max(yy-xy*xy/xx, 0)
	return xy / xx * s.x / s.y, math.Sqrt(unexplained/(s.count-2)/xx) * s.x / s.y
}

// samples holds the sums for a line through points (x, y).
type samples struct{ count, x, y, xx, xy, yy float64 }

func (s *samples) add(x, y float64) {
	s.count++
	s.x += x
	s.y += y
	s.xx += x * x
	s.xy += x * y
	s.yy += y * y
}

// centred returns the sums of squares and of products about the means.
func (s *samples) centred() (xx, yy, xy float64) {
	return s.xx - s.x*s.x/s.count, s.yy - s.y*s.y/s.count, s.xy - s.x*s.y/s.count
}
