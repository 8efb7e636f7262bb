package pacing

import (
	"math"
	"time"
)

const (
	// A window closes once it has this many requests and has lasted this share of the timescale.
	// Detecting an overload must be quick, and estimating the capacity exact.
	detectingSize  = 32
	detectingSpan  = 0.025
	estimatingSize = 64
	estimatingSpan = 0.1

	// quickOfTypical is the share of the typical latency under which a request is taken to have passed
	// by any queue, as when "half come from a cache".
	quickOfTypical = 0.125

	// A slope means nothing with fewer samples than this, or less variance in the number in flight.
	minSamples  = 12
	minVariance = 0.5

	// minLatency, in seconds, keeps a coarse clock from giving a latency of zero.
	minLatency = 1e-6
)

// A sampleWindow is the requests admitted in one stretch of time. It is judged only when the last of
// them has ended: whichever end first are the quick ones, and by themselves would show trends that are
// not there.
type sampleWindow struct {
	began, ended time.Duration
	size         int
	span, quick  time.Duration

	admitted    int
	all, waited samples
}

// enroll adds a request, and reports whether that closes the window.
func (w *sampleWindow) enroll(now time.Duration) (closed bool) {
	w.admitted++
	if w.admitted < w.size || now-w.began < w.span {
		return false
	}
	w.ended = now
	return true
}

// add records the end of a request that was admitted with inFlight being served, itself included. It
// reports whether all have now ended.
func (w *sampleWindow) add(inFlight int, latency time.Duration) (idle bool) {
	w.all.add(float64(inFlight), latency.Seconds())
	if latency >= w.quick {
		w.waited.add(float64(inFlight), latency.Seconds())
	}
	return int(w.all.count) == w.admitted
}

func (w *sampleWindow) inFlight() float64 { return w.all.x / w.all.count }

// latency is the mean, in seconds.
func (w *sampleWindow) latency() float64 { return max(w.all.y/w.all.count, minLatency) }

// throughput is the requests served a second behind a queue, by Little's law. Of those that a request
// finds ahead of it, the first is on average half done.
func (w *sampleWindow) throughput() float64 { return (w.inFlight() - 0.5) / w.latency() }

// queueing is how closely latency follows the number in flight: 0 if not at all, as when each request
// has a worker to itself, and 1 if in proportion, as in a queue. It is the slope of a least-squares
// line, relative to the means, and comes with its standard error.
func (w *sampleWindow) queueing() (slope, stdErr float64) {
	s := w.waited
	varX := s.xx - s.x*s.x/s.count
	if s.count < minSamples || varX < minVariance || s.y == 0 {
		return 0, math.Inf(1)
	}
	varY := s.yy - s.y*s.y/s.count
	cov := s.xy - s.x*s.y/s.count
	unexplained := max(varY-cov*cov/varX, 0)
	return cov / varX * s.x / s.y, math.Sqrt(unexplained/(s.count-2)/varX) * s.x / s.y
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
