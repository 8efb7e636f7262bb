package bidehttp

import (
	"net/http"
	"time"
)

// anyPace asks for the Pacer's Interval.
const anyPace time.Duration = -1

// hint books a return slot with every Pacer on the way, no sooner than pace from now, and writes it to h.
func (pr *pacedRequest) hint(h http.Header, pace time.Duration) {
	wait := pace
	if pr == nil && pace == anyPace {
		wait = defaultInterval
	}
	for ; pr != nil; pr = pr.outer {
		p := pr.pacer
		if pace == anyPace {
			wait = max(wait, p.interval())
		}
		p.mu.Lock()
		wait = pr.book(wait)
		p.mu.Unlock()
	}
	setHint(h, wait)
}

// noHint leaves the reply as the handler wrote it: it is final, or has a hint that must not change.
func (pr *pacedRequest) noHint() {
	for ; pr != nil; pr = pr.outer {
		pr.pacer.mu.Lock()
		pr.hinted = true
		pr.pacer.mu.Unlock()
	}
}

// defaultHint gives a hint to a reply for which no handler of this package has settled one. The caller
// holds the Pacer's lock.
func (pr *pacedRequest) defaultHint(h http.Header, status int) {
	switch status {
	case http.StatusOK, http.StatusAccepted, http.StatusNotModified:
		setHint(h, pr.book(max(pr.pacer.interval(), readHint(h))))
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		// A hint turns a failure into a refusal, which clients wait out for ever. Only the one that
		// sent the status can say which it is.
		if own := readHint(h); own > 0 || pr.shed {
			setHint(h, pr.book(max(pr.pacer.interval(), own)))
		}
	}
}

// book settles the hint. The caller holds the Pacer's lock.
func (pr *pacedRequest) book(pace time.Duration) time.Duration {
	p := pr.pacer
	if pr.spread {
		pace = max(pace, p.control.Spread())
	}
	if pr.hinted = true; pr.context.Err() == nil {
		pr.given = p.control.Book(p.now(), pace)
	} else { // a client that has gone would never hear of its slot, and leave it empty
		pr.given = pace + p.control.Delay(p.now())
	}
	return pr.given
}
