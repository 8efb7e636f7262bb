package bidehttp

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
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
	pacer  *Pacer
	ticket pacing.Ticket

	shed    bool
	serving bool // the ticket has not been handed back
	hinted  bool // the hint is settled
	spread  bool // a hold was refused or drained
	status  int

	began, heldAt, heldFor, given time.Duration
}

type visitKey struct{}

func visitOf(r *http.Request) *visit {
	v, _ := r.Context().Value(visitKey{}).(*visit)
	return v
}

func (p *Pacer) admit(w http.ResponseWriter, r *http.Request) (*visit, *http.Request) {
	v := &visit{ResponseWriter: w, pacer: p}
	p.mu.Lock()
	v.began = p.now()
	v.ticket, v.serving = p.control.Admit(v.began)
	p.mu.Unlock()
	v.shed = !v.serving
	return v, r.WithContext(context.WithValue(r.Context(), visitKey{}, v))
}

// hold parks the request: it gives up its place among those being served, and its duration is no
// measure of load. It may stay for limit, or until drained closes. If ok, the caller must call resume.
func (v *visit) hold(want time.Duration) (limit time.Duration, drained <-chan struct{}, ok bool) {
	if v == nil {
		return min(want, defaultMaxHold), nil, true
	}
	p := v.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.draining || p.held >= cmp.Or(p.MaxHeld, defaultMaxHeld) {
		v.spread = true
		return 0, nil, false
	}
	p.held++
	v.heldAt = p.now()
	if v.serving {
		v.serving = false
		p.control.Release(v.heldAt, v.ticket)
	}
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

// Unwrap serves [http.ResponseController].
func (v *visit) Unwrap() http.ResponseWriter { return v.ResponseWriter }

// answer runs before the reply's header is sent. Only its first call counts.
func (v *visit) answer(status int) {
	if v.status != 0 {
		return
	}
	v.status = status
	switch status {
	case http.StatusOK, http.StatusAccepted, http.StatusNotModified,
		http.StatusTooManyRequests, http.StatusServiceUnavailable:
		if h := v.Header(); !v.hinted {
			v.hint(h, max(v.pacer.interval(), ownHint(h)))
		}
	}
}

// ownHint is the hint that a handler has put in its reply, or zero.
func ownHint(h http.Header) time.Duration {
	if ms, err := strconv.ParseUint(h.Get("Retry-After-Ms"), 10, 32); err == nil {
		return time.Duration(ms) * time.Millisecond
	}
	s, _ := strconv.ParseUint(h.Get("Retry-After"), 10, 32)
	return time.Duration(s) * time.Second
}

// end runs when the handler has returned or panicked.
func (v *visit) end(r *http.Request) {
	v.answer(http.StatusOK)
	p := v.pacer
	p.mu.Lock()
	now := p.now()
	if v.serving {
		p.control.Done(now, v.ticket)
	}
	p.mu.Unlock()
	if p.Observe != nil {
		p.Observe(Event{
			Request: r, Status: v.status, Shed: v.shed,
			Latency: now - v.began - v.heldFor, Held: v.heldFor, Hint: v.given,
		})
	}
}
