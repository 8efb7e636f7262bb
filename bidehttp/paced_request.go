package bidehttp

import (
	"bufio"
	"cmp"
	"context"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/bide/bide/internal/pacing"
)

// anyPace asks for the Pacer's Interval.
const anyPace time.Duration = -1

// A pacedRequest is one request's passage through a Pacer. It is the handler's ResponseWriter, so that every
// reply gets a hint, and it is in the request's context, so that this package's handlers can hold the
// request and choose the hint. The methods they call work on nil, which means that there is no Pacer.
type pacedRequest struct {
	http.ResponseWriter
	pacer   *Pacer
	request http.Request // this and its context are held by value, so that all is one allocation
	context pacedContext
	ticket  pacing.Ticket

	shed    bool
	serving bool // the ticket has not been handed back
	hinted  bool // the hint is settled
	spread  bool // a hold was refused or drained
	status  int
	given   time.Duration // the hint

	arrived, started, heldAt, heldFor time.Duration
}

type pacedKey struct{}

type pacedContext struct {
	context.Context
	paced *pacedRequest
}

func (c *pacedContext) Value(key any) any {
	if key == (pacedKey{}) {
		return c.paced
	}
	return c.Context.Value(key)
}

func pacedRequestOf(r *http.Request) *pacedRequest {
	pr, _ := r.Context().Value(pacedKey{}).(*pacedRequest)
	return pr
}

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

// hold parks the request: it gives up its place among those being served, and the time held is no
// measure of load. It may stay for limit, or until drained closes. If ok, the caller must call resume.
func (pr *pacedRequest) hold(want time.Duration) (limit time.Duration, drained <-chan struct{}, ok bool) {
	if pr == nil {
		return min(want, defaultMaxHold), nil, true
	}
	pr.leave(true)
	p := pr.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.draining || p.held >= cmp.Or(p.MaxHeld, defaultMaxHeld) {
		pr.spread = true
		return 0, nil, false
	}
	p.held++
	pr.heldAt = p.now()
	return min(want, cmp.Or(p.MaxHold, defaultMaxHold)), p.drained, true
}

// resume ends a hold. The request does not take a place again: a crowd woken by one change would
// look like a queue.
func (pr *pacedRequest) resume() {
	if pr == nil {
		return
	}
	p := pr.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held--
	pr.heldFor += p.now() - pr.heldAt
	pr.spread = p.draining
}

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

// WriteHeader adds a hint if the handler has not settled one.
func (pr *pacedRequest) WriteHeader(status int) {
	if status >= http.StatusOK {
		pr.answer(status)
	}
	pr.ResponseWriter.WriteHeader(status)
}

func (pr *pacedRequest) Write(b []byte) (int, error) {
	pr.answer(http.StatusOK)
	return pr.ResponseWriter.Write(b)
}

// Flush, FlushError and Hijack could be reached through Unwrap, but each begins the reply.

func (pr *pacedRequest) Flush() { _ = pr.FlushError() }

func (pr *pacedRequest) FlushError() error {
	pr.answer(http.StatusOK)
	return http.NewResponseController(pr.ResponseWriter).Flush()
}

func (pr *pacedRequest) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	pr.answer(http.StatusSwitchingProtocols)
	return http.NewResponseController(pr.ResponseWriter).Hijack()
}

// Unwrap serves [http.ResponseController].
func (pr *pacedRequest) Unwrap() http.ResponseWriter { return pr.ResponseWriter }

// answer runs before the reply's header is sent. Only its first call counts.
func (pr *pacedRequest) answer(status int) {
	if pr.status != 0 {
		return
	}
	pr.status = status
	pr.leave(status < http.StatusInternalServerError)
	switch status {
	case http.StatusOK, http.StatusAccepted, http.StatusNotModified,
		http.StatusTooManyRequests, http.StatusServiceUnavailable:
		if h := pr.Header(); !pr.hinted {
			pr.hint(h, max(pr.pacer.interval(), readHint(h)))
		}
	}
}

// end runs when the handler has returned or panicked.
func (pr *pacedRequest) end() {
	pr.answer(http.StatusInternalServerError) // counts only after a panic
	if p := pr.pacer; p.Observe != nil {
		p.Observe(Event{
			Request: &pr.request, Status: pr.status, Shed: pr.shed,
			Latency: p.now() - pr.arrived - pr.heldFor, Held: pr.heldFor, Hint: pr.given,
		})
	}
}
