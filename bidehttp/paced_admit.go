package bidehttp

import (
	"cmp"
	"net/http"
	"runtime"
	"time"

	"github.com/bide/bide/internal/pacing"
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
	pr := &pacedRequest{pacer: p, outer: outer}
	pr.watchedWriter = watchedWriter{ResponseWriter: w, ctx: r.Context(), watcher: pr}
	pr.context = pacedContext{r.Context(), pr}
	pr.request = *r.WithContext(&pr.context)
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		pr.arrived = p.now()
		return pr
	}
	p.mu.Lock()
	pr.arrived = p.now()
	pr.ticket, pr.serving = p.control.Admit(pr.arrived)
	pr.started = pr.arrived
	if !pr.serving {
		pr.park(r)
	}
	pr.shed = !pr.serving
	yield := pr.serving && p.cost > costly
	p.mu.Unlock()

	if yield {
		// Requests for a handler that is bound by the processor queue in Go's scheduler, where they cannot
		// be counted. Yielding lets them all in to be counted, and moves their wait to here.
		runtime.Gosched()
		pr.started = p.now()
	}
	return pr
}

// park waits for a place among those being served, unless none is likely in time. The caller holds the
// Pacer's lock, which park lets go of while it waits.
func (pr *pacedRequest) park(r *http.Request) {
	p := pr.pacer
	if p.control.Parked() >= cmp.Or(max(p.MaxHeld, 0), defaultMaxHeld) {
		return
	}
	offered, _ := parseWait(r.Header["Prefer"])
	patience := p.control.Patience(min(offered, pr.maxHold()))
	admitted := make(chan struct{})
	waiter, ok := p.control.Park(patience, func(t pacing.Ticket) {
		pr.ticket, pr.serving = t, true
		close(admitted)
	})
	if !ok {
		return
	}
	p.mu.Unlock()
	extendWriteTimeout(pr.ResponseWriter, r, patience)
	select {
	case <-admitted:
	case <-time.After(patience):
	case <-r.Context().Done():
	case <-p.drained.Done():
	}
	p.mu.Lock()
	p.control.Unpark(waiter)
	pr.started = p.now()
	pr.parkedFor, pr.spread = pr.started-pr.arrived, !pr.serving && p.drained.Err() != nil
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
