package bidehttp

import (
	"net/http"
	"runtime"
	"time"
)

// costly is the handlers' running cost from which they may be what the processor is busy with.
const costly = 200 * time.Microsecond

func (p *Pacer) admit(w http.ResponseWriter, r *http.Request) *pacedRequest {
	pr := &pacedRequest{ResponseWriter: w, pacer: p}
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
	if !pr.serving {
		return
	}
	pr.serving = false
	answered = answered && pr.context.Err() == nil
	p := pr.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	p.control.Done(now, pr.ticket, answered)
	p.cost += (min(now-pr.started, time.Millisecond) - p.cost) / 16
}
