package bidehttp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/bide/bide"
)

// Get returns a source that polls e and decodes its JSON, or if T is []byte keeps the body as it
// is. The source is done when done says so, and never if done is nil.
//
// It obeys hints, returns validators, asks to be held, and follows the Location of a 202. Its
// errors are those of [CheckResponse]. A reply may be up to 64 MiB.
func Get[T any](e Endpoint, done func(T) bool) bide.Source[T] {
	return source(e, func(_ context.Context, _ bide.Query, s state) (bide.Reading[T], error) {
		r, err := decode[T](s.answer, s.running)
		r.Done = err == nil && !r.Unchanged && done != nil && done(r.Value)
		return r, err
	})
}

// A state is an answer to a poll, and what led to it.
type state struct {
	*answer
	first    Endpoint // the source's own
	endpoint Endpoint // that gave it
	before   position
	running  bool // it is a 202
	moved    bool // it sends the wait on to another URL
}

// An interpreter makes a reading's Value and Done of a state. Unchanged says that the state has no value.
type interpreter[T any] func(context.Context, bide.Query, state) (bide.Reading[T], error)

// source does all of an attempt that does not depend on what the body means.
func source[T any](first Endpoint, interpret interpreter[T]) bide.Source[T] {
	first = first.withSession()
	return func(ctx context.Context, q bide.Query) (bide.Reading[T], error) {
		r := bide.Reading[T]{Unchanged: true}
		if r.After = time.Until(first.notBefore); r.After > 0 {
			return r, nil
		}
		e, before := locate(first, q.Version)
		now := before
		a, err := e.read(ctx, q, &now)
		if a == nil {
			r.Version, r.After = now.version(), hintOf(err)
			return r, err
		}

		s := state{answer: a, first: first, endpoint: e, before: before, running: a.status == http.StatusAccepted}
		next, redirect := a.next(), a.status/100 == 3 && a.status != http.StatusNotModified
		s.moved = (s.running || redirect) && next.URL != "" && next.URL != e.URL
		if a.status/100 == 2 {
			r, err = interpret(ctx, q, s)
			now.Tag, now.Answered, now.Accepted = s.validator(), true, now.Accepted || s.running
		}
		if s.moved {
			now = now.moveTo(next)
		}
		if !r.Unchanged {
			now.Value = digest(a.body)
			r.Unchanged = now.Value == before.Value && !r.Done && err == nil
		}
		r.Version, r.After, r.Held = now.version(), readHint(a.header), a.offersHolds() && q.Hold >= 0
		return r, err
	}
}

// validator returns the state's tag, unless a 304 to that could hide the job's end.
func (s state) validator() validator {
	tag := s.header.Get("ETag")
	switch {
	case s.endpoint.named.Operation: // it must be read again while its result is late
		return validator{}
	case s.running && !s.offersHolds() && !isOwnTag(tag): // most frameworks would give a 200 with this body the same
		return validator{}
	default:
		return validator{tag, digest([]byte(s.url.String()))}
	}
}

// graceForNewJob is how long a job that a server has just named may be missing, as it is on a replica that
// has not heard of it yet.
const graceForNewJob = 10 * time.Second

// read polls e, and judges an error by what came before it. With neither an answer nor an error, there is
// nothing to read yet.
func (e Endpoint) read(ctx context.Context, q bide.Query, at *position) (*answer, error) {
	named := e.named.URL != ""
	if e.early != nil && !at.Answered {
		return e.early, nil
	}
	if e.early != nil && !named {
		return nil, bide.Permanent(errNoLocation)
	}
	a, err := e.poll(ctx, q, at.Tag)
	var p *Problem
	switch {
	case err == nil:
		e.session.authorized.Store(true)
	case !errors.As(err, &p):
	case p.Status == http.StatusUnauthorized && e.session.authorized.Swap(false):
		return nil, p // credentials that have worked get one more try
	case p.Status == http.StatusUnprocessableEntity && !at.Answered && !named && listsErrors(p.Body):
		return nil, bide.Permanent(p)
	case p.Status == http.StatusNotFound && !at.Answered && named:
		if at.GraceEnds == 0 {
			at.GraceEnds = time.Now().Add(graceForNewJob).UnixMilli()
		}
		if time.Now().UnixMilli() < at.GraceEnds {
			return nil, nil
		}
	}
	return a, err
}

func hintOf(err error) time.Duration {
	var p *Problem
	if errors.As(err, &p) {
		return p.RetryAfter
	}
	return 0
}

// decode returns a reading with the answer's value. An empty body has none, and nor need the body of a job
// that has no result yet have the shape of one.
func decode[T any](a *answer, unfinished bool) (bide.Reading[T], error) {
	var r bide.Reading[T]
	switch err := decodeBody(a.body, &r.Value); {
	case err == nil:
		return r, nil
	case unfinished || len(a.body) == 0:
		return bide.Reading[T]{Unchanged: true}, nil
	default:
		return bide.Reading[T]{}, fmt.Errorf("cannot decode the reply: %w", err)
	}
}

// decodeBody gives a *[]byte the body as it is, and anything else its JSON.
func decodeBody(body []byte, value any) error {
	if raw, ok := value.(*[]byte); ok {
		*raw = body
		return nil
	}
	return json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), value)
}
