package bidehttp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/internal/jobstate"
)

// Start sends a request that starts a job, once, and returns where to poll it with [Result] or [Track].
// The endpoint inherits the request's headers if it is on the same origin. If the reply is a 200 with the
// result, a source of the endpoint gives that at once.
//
// Its errors are those of [CheckResponse]. A reply that has neither the result nor a Location is a
// permanent one, whose *[Problem] has the body. To try again after a refusal, call Start from a source.
func Start(c *http.Client, req *http.Request) (Endpoint, error) {
	e := Endpoint{URL: req.URL.String(), Header: http.Header{}, Client: c}.withSession()
	for name, values := range req.Header {
		if !startOnly.MatchString(name) {
			e.Header[name] = values
		}
	}
	if req = req.Clone(req.Context()); req.Header == nil {
		req.Header = http.Header{}
	}
	if _, waits := parseWait(req.Header["Prefer"]); !waits {
		req.Header.Add("Prefer", formatWait(0)) // we shall ask to be held, so need no hint from the ETA
	}
	a, err := e.send(req, validator{}, func() {})
	if p := (*Problem)(nil); errors.As(err, &p) && p.Status == http.StatusUnprocessableEntity && listsErrors(p.Body) {
		err = bide.Permanent(p)
	}
	if err != nil {
		return Endpoint{}, err
	}
	e.session.authorized.Store(true)

	next := a.next()
	if next.SameMethod { // a delayed redirect of the request itself, so there is no job yet
		p := readProblem(a.status, a.header, a.body)
		p.Detail = "send the request to " + maskURL(next.URL)
		return Endpoint{}, bide.RetryAfter(p, p.RetryAfter)
	}
	if next.URL == "" && a.redirectedToGet {
		next.URL = a.url.String()
	}
	job := e
	if next.URL != "" {
		job = e.at(next)
	}
	switch {
	case !next.Operation && hasResult(a):
		job.early = a
	case next.URL != "":
		job.notBefore = time.Now().Add(readHint(a.header))
	default:
		return Endpoint{}, bide.Permanent(fmt.Errorf("%w: %w", errNoLocation, readProblem(a.status, a.header, a.body)))
	}
	return job, nil
}

var errNoLocation = errors.New("the reply has no Location to poll")

// startOnly matches the headers that describe the request that starts a job, and would mislead a poll.
var startOnly = regexp.MustCompile(`(?i)^(Content-.*|If-.*|Idempotency-Key|Expect|Prefer|Range)$`)

// receiptField matches the members by which a server says that it has taken a job on.
var receiptField = regexp.MustCompile(`I[dD]$|(?i)([-_]id|^((s|uu|job|task)?id|job|task|token|ticket|(job|task|status|poll(ing)?)[-_]?ur[il]))$`)

// hasResult reports whether the answer to a start is its job's end, and not merely a receipt.
func hasResult(a *answer) bool {
	if a.status != http.StatusOK || a.isFinal() {
		return a.status == http.StatusOK
	}
	v := jobstate.Judge(jobstate.Reply{Status: a.status, Body: a.body, First: true})
	if a.link("Location") != "" || v.Outcome != jobstate.Succeeded && v.Outcome != jobstate.Failed {
		return false
	}
	return !acknowledgement.MatchString(v.Word) || !namesAJob(a.body)
}

func namesAJob(body []byte) bool {
	var members, wrapped map[string]json.RawMessage
	_ = json.Unmarshal(body, &members) // what is no object names nothing
	_ = json.Unmarshal(members["data"], &wrapped)
	names := slices.AppendSeq(slices.Collect(maps.Keys(members)), maps.Keys(wrapped))
	return slices.ContainsFunc(names, receiptField.MatchString)
}

// acknowledgement matches the state words that may speak of the request and not of its job, or none.
var acknowledgement = regexp.MustCompile(`(?i)^("ok"|"success"|true|)$`)
