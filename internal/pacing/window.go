package pacing

import (
	"math"
	"time"
)

// A sampleWindow is the requests admitted in one stretch of time. It is judged only when the last of them
// has ended: whichever end first are the quick ones, and by themselves would show trends that are not
// there.
type sampleWindow struct {
	began, ended time.Duration
	size         int           // it stays open until it has admitted this many
	quick        time.Duration // a request that took less is taken to have passed by any queue

	admitted, shed, pending int

	all, waited samples
}

// add records the end of a request that was admitted with inFlight being served, itself included.
func (c *sampleWindow) add(inFlight int, latency time.Duration) {
	c.pending--
	n, w := float64(inFlight), latency.Seconds()
	c.all.add(n, w)
	if latency >= c.quick {
		c.waited.add(n, w)
	}
}

func (c *sampleWindow) inFlight() float64 { return c.all.n / c.all.count }

// latency is the mean, in seconds. It is never zero, even under a coarse clock.
func (c *sampleWindow) latency() float64 { return max(c.all.w/c.all.count, 1e-6) }

// throughput is the requests served a second, by Little's law: those ahead, over the wait.
func (c *sampleWindow) throughput() float64 { return max(c.inFlight()-1, 0.5) / c.latency() }

// queueing is how closely latency follows the number in flight: 0 if not at all, as when each request
// has a worker to itself, and 1 if in proportion, as in a queue. It is the slope of a least-squares
// line, relative to the means. StdErr is its standard error.
func (c *sampleWindow) queueing() (slope, stdErr float64) {
	s := c.waited
	varN := s.nn - s.n*s.n/s.count
	if s.count < 12 || varN < 0.5 || s.w == 0 {
		return 0, math.Inf(1)
	}
	varW := s.ww - s.w*s.w/s.count
	cov := s.nw - s.n*s.w/s.count
	unexplained := max(varW-cov*cov/varN, 0)
	return cov / varN * s.n / s.w, math.Sqrt(unexplained/(s.count-2)/varN) * s.n / s.w
}

// samples holds the sums for a line through points (n, w).
type samples struct{ count, n, w, nn, nw, ww float64 }

func (s *samples) add(n, w float64) {
	s.count++
	s.n += n
	s.w += w
	s.nn += n * n
	s.nw += n * w
	s.ww += w * w
}
