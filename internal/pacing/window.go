package pacing

import "time"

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

	admitted int
	all      samples
	waited   regression // without the quick ones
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

// add records the end of a request, and reports whether all have now ended.
func (w *sampleWindow) add(t Ticket, latency time.Duration) (idle bool) {
	w.all.add(float64(t.inFlight), latency.Seconds())
	if latency >= w.quick {
		w.waited.add(t, latency)
	}
	return int(w.all.count) == w.admitted
}

func (w *sampleWindow) inFlight() float64 { return w.all.x / w.all.count }

// latency is the mean, in seconds.
func (w *sampleWindow) latency() float64 { return max(w.all.y/w.all.count, minLatency) }

// throughput is the requests served a second behind a queue, by Little's law. Of those that a request
// finds ahead of it, the first is on average half done.
func (w *sampleWindow) throughput() float64 { return (w.inFlight() - 0.5) / w.latency() }
