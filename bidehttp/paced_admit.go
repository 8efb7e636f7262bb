package bidehttp

import (
	"net/http"
	"runtime"
	"time"
)

const (
	// costly is the handlers' running cost from which they may be what the processor is busy with. It is
	// about ten times what net/http spends on a request. See the "cpu" trial of bench/crowd.
	costly = 200 * time.Microsecond

	// The running cost is a mean over about costSamples requests. Each counts for maxCost at most, so
	// that one slow request among quick ones does not lift it past costly.
	costSamples = 16
	maxCost     = time.Millisecond
)

func (p *Pacer) admit(w http.ResponseWriter, r *http.Request, outer *pacedRequest) *pacedRequest {
	pr := &pacedRequest{ResponseWriter: w, pacer: p, outer: outer}
	pr.context = pacedContext{r.Context(), pr}
	pr.request = *r.WithContext(&pr.context)
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		pr.arrived = p.now()
		return pr
	}
	p.mu.Lock()
	pr.arrived = p.now()
	pr.ticket, pr.serving = p.control.Admit(pr.arrived)
	yield := pr.serving && p.cost > costly
	p.mu.Unlock()

	pr.shed, pr.started = !pr.serving, pr.arrived
	if yield {
		// Requests for a handler that is bound by the processor queue in Go's scheduler, where they cannot
		// be counted. Yielding lets them all in to be counted, and moves their wait to here.
		runtime.Gosched()
		pr.started = p.now()
	}
	return pr
}

// leave gives up the request's place among those being served, if it still has one.
func (pr *pacedRequest) leave(answered bool) {
	pr.pacer.mu.Lock()
	defer pr.pacer.mu.Unlock()
	pr.leaveLocked(answered)
}

func (pr *pacedRequest) leaveLocked(answered bool) {
	if !pr.serving {
		return
	}
	pr.serving = false
	answered = answered && pr.context.Err() == nil
	p := pr.pacer
	now := p.now()
	p.control.Done(now, pr.ticket, answered)
	p.cost += (min(now-pr.started, maxCost) - p.cost) / costSamples
}
