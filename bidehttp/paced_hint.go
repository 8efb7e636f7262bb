package bidehttp

import (
	"net/http"
	"time"
)

// anyPace asks for the Pacer's Interval.
const anyPace time.Duration = -1

// hint books a return slot no sooner than pace from now, and writes it to h.
func (pr *pacedRequest) hint(h http.Header, pace time.Duration) {
	if pr == nil {
		if pace == anyPace {
			pace = defaultInterval
		}
		setHint(h, pace)
		return
	}
	p := pr.pacer
	if pace == anyPace {
		pace = p.interval()
	}
	p.mu.Lock()
	if pr.spread {
		pace = max(pace, p.control.Spread())
	}
	pr.given = p.control.Book(p.now(), pace)
	p.mu.Unlock()
	pr.hinted = true
	setHint(h, pr.given)
}

// noHint leaves the reply as the handler wrote it: it is final, or has a hint that must not change.
func (pr *pacedRequest) noHint() {
	if pr != nil {
		pr.hinted = true
	}
}
