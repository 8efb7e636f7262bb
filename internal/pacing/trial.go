package pacing

import (
	"math"
	"time"
)

// A handler that slows further at the limit may be slow and not full, and then the limit itself is the
// bottleneck. Only letting more in can show which: in a queue, latency rises with them.
const (
	// A trial begins when throughput has fallen by the factor trialFall, and latency is over trialWait
	// of the timescale. Under that, the limit's spare room does the same job.
	trialFall = 1.25
	trialWait = 0.15

	// It raises the limit by the factor trialLimit, and ends when trialRise times as many are in flight.
	// With less, "one worker" can seem to have room by chance.
	trialLimit = 2
	trialRise  = 1.6

	// The handler has room if latency then rose by less than this power of the number in flight. It is
	// under queueSlope because the first window was picked for being slow, which among "4 uneven
	// workers" may have been chance.
	trialSlope = 0.1
)

// refuted begins or ends a trial, and reports whether it has shown that the handler is not full.
func (e *capacityEstimator) refuted(w *sampleWindow, timescale time.Duration) bool {
	before := e.trial
	if before == nil {
		if w.inFlight() >= e.full() && trialFall*w.throughput() < e.trusted && w.latency() > trialWait*timescale.Seconds() {
			e.trial = w
		}
		return false
	}
	rise := w.inFlight() / before.inFlight()
	if rise < trialRise {
		return false
	}
	e.trial, e.trusted = nil, w.throughput()
	return w.latency()/before.latency() < math.Pow(rise, trialSlope)
}
