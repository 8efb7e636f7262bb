package bidehttp

import (
	"context"
	"net/http"
	"time"

	"github.com/bide/bide/internal/pacing"
)

// A pacedRequest is one request's passage through a Pacer. It is the handler's ResponseWriter, so that every
// reply gets a hint, and it is in the request's context, so that this package's handlers can hold the
// request and choose the hint. The methods they call work on nil, which means that there is no Pacer.
type pacedRequest struct {
	watchedWriter
	pacer              *Pacer
	request            http.Request // this and its context are held by value, so that all is one allocation
	context            pacedContext
	outer              *pacedRequest // the same request in the next Pacer out, if Pacers are nested
	arrived, parkedFor time.Duration
	shed               bool

	// The Pacer's lock guards the rest, since http.TimeoutHandler can answer while the handler goes on.
	ticket      pacing.Ticket
	serving     bool // the ticket has not been handed back
	hinted      bool // the hint is settled
	spread      bool // a hold was refused or drained
	ignoreDrain func() bool

	started, heldAt, heldFor time.Duration
	given                    time.Duration // the hint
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

// passesThrough reports whether the request is already inside p.
func (pr *pacedRequest) passesThrough(p *Pacer) bool {
	return pr != nil && (pr.pacer == p || pr.outer.passesThrough(p))
}

// beforeHeader ends the time of service, and adds a hint if the handler has not settled one.
func (pr *pacedRequest) beforeHeader(status int) {
	h := pr.Header()
	pr.pacer.mu.Lock()
	defer pr.pacer.mu.Unlock()
	pr.leaveLocked(status < http.StatusInternalServerError)
	if !pr.hinted {
		pr.defaultHint(h, status)
	}
}

// end runs when the handler has returned or panicked. The original is the request that the Pacer got.
func (pr *pacedRequest) end(original *http.Request) {
	pr.begin(http.StatusInternalServerError) // counts only after a panic
	if observe := pr.pacer.Observe; observe != nil {
		observe(pr.event())
	}
	// net/http removes the temporary files of its own request's form, and cannot see this copy's.
	if form := pr.request.MultipartForm; form != nil && form != original.MultipartForm {
		_ = form.RemoveAll() // nobody is left to tell
	}
}

func (pr *pacedRequest) event() Event {
	pr.pacer.mu.Lock()
	defer pr.pacer.mu.Unlock()
	return Event{
		Request: &pr.request, Status: pr.status, Shed: pr.shed,
		Latency: pr.pacer.now() - pr.arrived - pr.heldFor, Parked: pr.parkedFor, Held: pr.heldFor, Hint: pr.given,
	}
}
