package pacing

import "time"

// A watchdog notices a handler that has stopped answering, which nothing else here can, since it all
// learns from requests that end. It notes how many are in flight, and times how long that many answers
// take. Any answers will do, so a few long requests among quick ones raise no alarm.
type watchdog struct {
	timescale time.Duration
	owed      int
	since     time.Duration
	typical   time.Duration // a running mean of the answers' latency
}

const (
	// typicalSamples is about how many answers the typical latency is the mean of.
	typicalSamples = 16

	// hungFactor times the typical latency is longer than a handler that is "always slow" takes.
	hungFactor = 4

	// With under quietInFlight, answers are few for want of requests.
	quietInFlight = 4
)

// patience is how long the answers may take.
func (d *watchdog) patience() time.Duration { return max(d.timescale, hungFactor*d.typical) }

// hung is called when a request wants to be admitted.
func (d *watchdog) hung(now time.Duration, inFlight int) bool {
	if d.owed <= 0 || inFlight < quietInFlight {
		d.owed, d.since = inFlight+1, now
	}
	return inFlight >= minBacklog && now-d.since > d.patience()
}

// end is called when a request ends, leaving inFlight.
func (d *watchdog) end(admitted, now time.Duration, answered bool, inFlight int) {
	if answered {
		d.owed--
		if admitted-d.since > d.patience() { // it was let in after the alarm, so the handler is back
			d.owed = 0
		}
		d.typical += (now - admitted - d.typical) / typicalSamples
	}
	// Requests that failed will never be answered, but only an answer clears the debt.
	d.owed = min(d.owed, max(inFlight, 1))
}
