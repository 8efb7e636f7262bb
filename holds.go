package bide

import "time"

const (
	// shortestCut is the soonest that a gateway is thought to cut a request off. A quicker failure is
	// the server's own.
	shortestCut = 2 * time.Second

	// cutMemory is how long holds stay short after one was cut off. The cause may have been a restart,
	// and if it was a gateway, learning that again costs one failure.
	cutMemory = 10 * time.Minute
)

// holds is what a loop has learnt about how its source holds attempts.
type holds struct {
	offered        bool          // the source has said that it holds
	longest, until time.Duration // the longest hold that gets through, and until when that is believed
}

// cap shortens a hold that begins at elapsed to what gets through.
func (h *holds) cap(hold, elapsed time.Duration) time.Duration {
	if elapsed < h.until {
		return min(hold, h.longest)
	}
	return hold
}

// update learns from an attempt, and reports whether it was held.
func (h *holds) update(a Attempt) bool {
	if a.Err != nil && shortestCut <= a.Latency && a.Latency <= a.Hold+a.Hold/10 {
		h.longest, h.until = a.Latency*2/3, a.Elapsed+cutMemory
	}
	h.offered = h.offered || a.Held
	// A cache on the way may strip a 304 of the word that it was held.
	return a.Held || h.offered && a.Hold > 0 && a.Latency >= a.Hold-a.Hold/10
}

// sourceWaits reports whether the source did the waiting. One that claims to hold but answers at once
// with nothing did not.
func (a Attempt) sourceWaits() bool {
	return a.Held && (a.Changed || a.Latency >= min(a.Hold, time.Second)/2)
}
