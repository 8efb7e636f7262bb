package pacing

import "time"

// A watchdog notices a handler that has stopped answering, which the estimator cannot, since it learns only
// from requests that end. It notes how many are in flight, and times how long that many answers take.
// Any answers will do, so a few long requests among quick ones raise no alarm.
type watchdog struct {
	owed    int
	since   time.Duration
	typical time.Duration // a running mean of the answers' latency
}

// hungInFlight is how many requests a hung handler is still given, to show when it is back.
const hungInFlight = 16

// patience is how long the answers may take.
func (d *watchdog) patience(interval time.Duration) time.Duration {
	return max(interval/2, 4*d.typical)
}

// hung is called when a request arrives.
func (d *watchdog) hung(now, interval time.Duration, inFlight int) bool {
	if d.owed <= 0 || inFlight < hungInFlight/4 { // on a quiet server, answers are few for want of requests
		d.owed, d.since = inFlight+1, now
	}
	return inFlight >= hungInFlight && now-d.since > d.patience(interval)
}

// end is called when a request ends, leaving inFlight.
func (d *watchdog) end(latency time.Duration, answered bool, inFlight int) {
	if answered {
		d.owed--
		d.typical += (latency - d.typical) / 16
	}
	// Requests that failed will never be answered, but only an answer clears the debt.
	d.owed = min(d.owed, max(inFlight, 1))
}
