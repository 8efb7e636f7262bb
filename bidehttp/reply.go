package bidehttp

import (
	"encoding/json"
	"net/http"
	"time"
)

// A reply is a state, encoded once for all who ask.
type reply struct {
	body []byte
	tag  string
	done bool // nothing will follow
}

func encode(value any, done bool) (*reply, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	body = append(body, '\n')
	var ending []byte // a job can end with its value unchanged, and that is a change too
	if done {
		ending = []byte("done")
	}
	return &reply{body: body, tag: entityTag(body, ending), done: done}, nil
}

func (p *reply) size() int { return len(p.body) }

// serve answers one client, and unless p is final tells it to come back no sooner than pace. A
// client that waits to be woken has no use for a pace: it may return as soon as there is room.
func (p *reply) serve(w http.ResponseWriter, r *http.Request, status int, waits bool, pace time.Duration) {
	h := w.Header()
	switch pr := pacedRequestOf(r); {
	case p.done:
		pr.noHint()
	case waits:
		pr.hint(h, 0)
	default:
		pr.hint(h, pace)
	}
	// With no-cache, a cache asks us every time, so it need not be told that Prefer matters.
	h["Cache-Control"] = []string{"private, no-cache"}
	p.write(w, r, status)
}

func (p *reply) write(w http.ResponseWriter, r *http.Request, status int) {
	h := w.Header()
	h["Etag"] = []string{p.tag}
	if hasTag(r, p.tag) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	h["Content-Type"] = []string{"application/json"}
	w.WriteHeader(status)
	_, _ = w.Write(p.body) // a client that has gone needs no answer
}
