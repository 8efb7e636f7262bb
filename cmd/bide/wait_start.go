package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/jq"
	"github.com/bide/bide/internal/jobstate"
)

const (
	// startTimeout is long, because a start that is cut short cannot be repeated.
	startTimeout = 5 * time.Minute

	// maxReceipt is the most of a start's answer that is searched for the job's URL.
	maxReceipt = 1 << 20

	adviceToFollow = `Wait on its URL without --start, and next time name it, as in --follow '"/jobs/\(.id)"'`
)

// startJob sends the request, and returns where its job is. Only a 429 shows that nothing was started,
// so only that is tried again.
func (w *waiter) startJob(ctx context.Context, e bidehttp.Endpoint, p bide.Policy) (bidehttp.Endpoint, error) {
	locator := &jobLocator{waiter: w, next: e.Client.Transport}
	defer func() { locator.waiter = nil }()
	client := &http.Client{Transport: locator}

	p.RequestTimeout = cmp.Or(p.RequestTimeout, startTimeout)
	var attempts history
	p.Observe = func(a bide.Attempt) { w.line.note(attempts.record(a)) }
	job, err := bide.Poll(ctx, bide.Func(func(ctx context.Context) (bidehttp.Endpoint, bool, error) {
		req, err := http.NewRequestWithContext(ctx, cmp.Or(e.Method, http.MethodPost), e.URL, bytes.NewReader(e.Body))
		if err != nil {
			return e, false, bide.Permanent(err)
		}
		req.Header, req.Host = e.Header, cmp.Or(e.Header.Get("Host"), req.Host)
		job, err := bidehttp.Start(client, req)
		problem, answered := errors.AsType[*bidehttp.Problem](err)
		if answered && problem.Status == http.StatusTooManyRequests || errors.Is(err, bide.ErrPermanent) || errors.Is(err, bide.ErrJobFailed) {
			return job, false, err
		}
		return job, true, bide.Permanent(err)
	}), p)

	if problem, ok := errors.AsType[*bidehttp.Problem](err); ok && problem.Status/100 == 2 {
		w.seen.body = problem.Body
		return job, exitError{exitUsage, "the job has been started, but the answer does not say where it is\n" + adviceToFollow}
	}
	if err == nil && job.URL != e.URL {
		w.line.note("started; following " + maskURL(job.URL))
	}
	return job, attempts.ending(err)
}

// A jobLocator gives the answer to a start the Location that its body implies. The library then
// treats the job like any that a server has named.
type jobLocator struct {
	waiter *waiter // nil once the job has started
	next   http.RoundTripper
}

func (l *jobLocator) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := l.next.RoundTrip(req)
	if l.waiter == nil || err != nil || res.StatusCode/100 != 2 {
		return res, err
	}
	w := l.waiter
	named := req.Response != nil && req.Method == http.MethodGet || res.Header.Get("Bide-Result") != ""
	for _, name := range []string{"Location", "Operation-Location", "Azure-AsyncOperation"} {
		named = named || res.Header.Get(name) != ""
		if w.follow.given() {
			res.Header.Del(name)
		}
	}
	if named && !w.follow.given() {
		return res, nil
	}
	receipt, _ := io.ReadAll(io.LimitReader(res.Body, maxReceipt)) // the next read meets any error again
	res.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(receipt), res.Body), res.Body}

	if location := w.locate(req, res.StatusCode, receipt); location != "" {
		res.Header.Set("Location", location)
	} else if w.follow.given() {
		res.StatusCode = http.StatusAccepted // the user has said that this is no result
	}
	return res, nil
}

var (
	statusURLPath = regexp.MustCompile(`(?i)^(\.data)?\.((status|poll|polling|job|task|monitor)_?ur[il]|statusQueryGetUri|location|urls\.get|_?links\.(status|self)(\.href)?)$`)
	jobIDPath     = regexp.MustCompile(`(?i)^(\.data|\.job|\.task)?\.(job|task)?_?(id|uuid)$`)
	looksLikeURL  = regexp.MustCompile(`^(https?:/)?/`)
)

// locate returns the job's URL by --follow, or a field that names it, or else its id under the URL of
// the request. It returns "" if there is none, or the job has ended already.
func (w *waiter) locate(req *http.Request, status int, receipt []byte) string {
	a := reply{ctx: req.Context(), warn: w.warn}
	if a.input, a.isJSON = jq.Parse(receipt); w.follow.given() {
		return evaluate(&w.follow, (*jq.Expr).Text, a)
	}
	// Read as a 202, an answer has ended only if it says so of the job, and not merely of the request.
	if status == http.StatusOK && jobstate.Judge(jobstate.Reply{Status: http.StatusAccepted, Body: receipt}).Outcome != jobstate.Running {
		return ""
	}
	var id string
	for path, value := range jq.Leaves(a.input) {
		parsed, _ := jq.Parse([]byte(value))
		switch text := fmt.Sprint(parsed); {
		case statusURLPath.MatchString(path) && looksLikeURL.MatchString(text):
			return text
		case jobIDPath.MatchString(path) && parsed != nil:
			id = cmp.Or(id, text)
		}
	}
	if id == "" {
		return ""
	}
	guess := req.URL.JoinPath(url.PathEscape(id))
	w.guessed, w.seen.body = maskURL(guess.String()), receipt // should the guess be wrong, the user needs the id
	return guess.String()
}
