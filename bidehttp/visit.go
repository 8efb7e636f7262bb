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

// A visit is one request's passage through a Pacer. It is the handler's ResponseWriter, so that every
// reply gets a hint, and it is in the request's context, so that this package's handlers can hold the
// request and choose the hint. The methods they call work on nil, which means that there is no Pacer.
type visit struct {
	http.ResponseWriter
	pacer   *Pacer
	request http.Request // this and its context are held by value, so that a visit is one allocation
	context visitContext
	ticket  pacing.Ticket

	shed    bool
	serving bool // the ticket has not been handed back
	hinted  bool // the hint is settled
	spread  bool // a hold was refused or drained
	status  int
	given   time.Duration // the hint

	arrived, started, heldAt, heldFor time.Duration
}

type visitKey struct{}

type visitContext struct {
	context.Context
	visit *visit
}

func (c *visitContext) Value(key any) any {
	if key == (visitKey{}) {
		return c.visit
	}
	return c.Context.Value(key)
}

func visitOf(r *http.Request) *visit {
	v, _ := r.Context().Value(visitKey{}).(*visit)
	return v
}

// costly is the handlers' running cost from which they may be what the processor is busy with.
const costly = 200 * time.Microsecond

func (p *Pacer) admit(w http.ResponseWriter, r *http.Request) *visit {
	v := &visit{ResponseWriter: w, pacer: p}
	v.context = visitContext{r.Context(), v}
	v.request = *r.WithContext(&v.context)
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		v.arrived = p.now()
		return v
	}
	p.mu.Lock()
	v.arrived = p.now()
	v.ticket, v.serving = p.control.Admit(v.arrived)
	yield := v.serving && p.cost > costly
	p.mu.Unlock()

	v.shed, v.started = !v.serving, v.arrived
	if yield {
		// Requests for a handler that is bound by the processor queue in Go's scheduler, where they cannot
		// be counted. Yielding lets them all in to be counted, and moves their wait to here.
		runtime.Gosched()
		v.started = p.now()
	}
	return v
}

// leave gives up the request's place among those being served, if it still has one.
func (v *visit) leave(answered bool) {
	if !v.serving {
		return
	}
	v.serving = false
	answered = answered && v.context.Err() == nil
	p := v.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	p.control.Done(now, v.ticket, answered)
	p.cost += (min(now-v.started, time.Millisecond) - p.cost) / 16
}

// hold parks the request: it gives up its place among those being served, and the time held is no
// measure of load. It may stay for limit, or until drained closes. If ok, the caller must call resume.
func (v *visit) hold(want time.Duration) (limit time.Duration, drained <-chan struct{}, ok bool) {
	if v == nil {
		return min(want, defaultMaxHold), nil, true
	}
	v.leave(true)
	p := v.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.draining || p.held >= cmp.Or(p.MaxHeld, defaultMaxHeld) {
		v.spread = true
		return 0, nil, false
	}
	p.held++
	v.heldAt = p.now()
	return min(want, cmp.Or(p.MaxHold, defaultMaxHold)), p.drained, true
}

// resume ends a hold. The request does not take a place again: a crowd woken by one change would
// look like a queue.
func (v *visit) resume() {
	if v == nil {
		return
	}
	p := v.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held--
	v.heldFor += p.now() - v.heldAt
	v.spread = p.draining
}

// hint books a return slot no sooner than pace from now, and writes it to h.
func (v *visit) hint(h http.Header, pace time.Duration) {
	if v == nil {
		if pace == anyPace {
			pace = defaultInterval
		}
		setHint(h, pace)
		return
	}
	p := v.pacer
	if pace == anyPace {
		pace = p.interval()
	}
	p.mu.Lock()
	if v.spread {
		pace = max(pace, p.control.Spread())
	}
	v.given = p.control.Book(p.now(), pace)
	p.mu.Unlock()
	v.hinted = true
	setHint(h, v.given)
}

// noHint leaves the reply as the handler wrote it: it is final, or has a hint that must not change.
func (v *visit) noHint() {
	if v != nil {
		v.hinted = true
	}
}

// WriteHeader adds a hint if the handler has not settled one.
func (v *visit) WriteHeader(status int) {
	if status >= http.StatusOK {
		v.answer(status)
	}
	v.ResponseWriter.WriteHeader(status)
}

func (v *visit) Write(b []byte) (int, error) {
	v.answer(http.StatusOK)
	return v.ResponseWriter.Write(b)
}

// Flush, FlushError and Hijack could be reached through Unwrap, but each begins the reply.

func (v *visit) Flush() { _ = v.FlushError() }

func (v *visit) FlushError() error {
	v.answer(http.StatusOK)
	return http.NewResponseController(v.ResponseWriter).Flush()
}

func (v *visit) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	v.answer(http.StatusSwitchingProtocols)
	return http.NewResponseController(v.ResponseWriter).Hijack()
}

// Unwrap serves [http.ResponseController].
func (v *visit) Unwrap() http.ResponseWriter { return v.ResponseWriter }

// answer runs before the reply's header is sent. Only its first call counts.
func (v *visit) answer(status int) {
	if v.status != 0 {
		return
	}
	v.status = status
	v.leave(status < http.StatusInternalServerError)
	switch status {
	case http.StatusOK, http.StatusAccepted, http.StatusNotModified,
		http.StatusTooManyRequests, http.StatusServiceUnavailable:
		if h := v.Header(); !v.hinted {
			v.hint(h, max(v.pacer.interval(), readHint(h)))
		}
	}
}

// end runs when the handler has returned or panicked.
func (v *visit) end() {
	v.answer(http.StatusInternalServerError) // counts only after a panic
	if p := v.pacer; p.Observe != nil {
		p.Observe(Event{
			Request: &v.request, Status: v.status, Shed: v.shed,
			Latency: p.now() - v.arrived - v.heldFor, Held: v.heldFor, Hint: v.given,
		})
	}
}
