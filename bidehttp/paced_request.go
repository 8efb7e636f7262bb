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
