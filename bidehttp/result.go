package bidehttp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/bide/bide"
	"github.com/bide/bide/internal/jobstate"
)

// Result is like [Get], for a URL that answers 202 while its job runs: the source is done at any
// other 2xx. After an Operation-Location or Azure-AsyncOperation it goes by the body's "status" instead,
// where a word that it does not know means that the job still runs.
func Result[T any](e Endpoint) bide.Source[T] {
	return source(e, func(ctx context.Context, q bide.Query, s state) (bide.Reading[T], error) {
		outcome := jobstate.Succeeded
		if s.running {
			outcome = jobstate.Running
		}
		if s.endpoint.named.Operation {
			outcome = readOperation(s.body).outcome()
		}
		r, err := conclude[T](ctx, q, s, outcome, s.endpoint.named.ResultURL)
		if outcome == jobstate.Failed {
			err = fmt.Errorf("%w: %w", bide.ErrJobFailed, readProblem(s.status, s.header, s.body))
		}
		return r, err
	})
}

// A JobStatus is a reply about a job, and what [Track] made of it.
type JobStatus[T any] struct {
	Value T

	// Field is the one that decided, such as ".data.status", and Word is its value as JSON. They are empty
	// if the HTTP status decided.
	Field, Word string

	// Progress is from 0 to 1, or negative if the reply has no percentage. To let it set the pace, use
	// [bide.Source.WithProgress].
	Progress float64
}

// ErrUnknownState is in the error of a [Track] that cannot tell how its job stands. Use [Get], with a
// condition of your own.
var ErrUnknownState = errors.New("cannot tell whether the job has ended")

// Track is like [Get], for a job API of any common kind: it finds the job's state in each reply, by the
// fields and words that such APIs use. The source is done when the job has succeeded, and its error wraps
// [bide.ErrJobFailed] if it has failed. A word that it does not know means that the job still runs. Where
// a reply can be read in two ways, its error is [ErrUnknownState].
func Track[T any](e Endpoint) bide.Source[JobStatus[T]] {
	return source(e, func(ctx context.Context, q bide.Query, s state) (bide.Reading[JobStatus[T]], error) {
		if isInterruption(s) {
			return bide.Reading[JobStatus[T]]{}, errors.New("the reply is a web page, in place of the job's state")
		}
		v := judge(s)
		resultURL := s.endpoint.named.ResultURL
		if s.endpoint.named.Operation {
			resultURL = cmp.Or(s.resolve(readOperation(s.body).ResourceLocation), resultURL)
		}
		r, err := conclude[T](ctx, q, s, v.Outcome, resultURL)
		switch v.Outcome {
		case jobstate.Failed:
			err = &jobFailure{v.Reason(), readProblem(s.status, s.header, s.body)}
		case jobstate.Unknown:
			err = bide.Permanent(fmt.Errorf("%w: %s", ErrUnknownState, v.Reason()))
		}
		status := JobStatus[T]{Value: r.Value, Field: v.Field, Word: v.Word, Progress: v.Progress}
		return bide.Reading[JobStatus[T]]{Value: status, Done: r.Done, Unchanged: r.Unchanged}, err
	})
}

// A jobFailure is told by the body of a 2xx, so its message leaves the status out.
type jobFailure struct {
	reason  string
	problem *Problem
}

func (f *jobFailure) Unwrap() []error { return []error{bide.ErrJobFailed, f.problem} }

func (f *jobFailure) Error() string {
	message := fmt.Sprintf("%v: %s", bide.ErrJobFailed, f.reason)
	if bytes.HasPrefix(bytes.TrimSpace(f.problem.Body), []byte(f.problem.Detail)) { // it has no message of its own
		return message
	}
	return message + ": " + f.problem.Detail
}

// isInterruption reports whether a URL that has been telling a job's state in 200s now gives a page, as
// a site does during maintenance. A page that it redirects to may be the job's result.
func isInterruption(s state) bool {
	return s.before.Answered && !s.before.Accepted && !s.running && !s.redirectedToGet && !s.isFinal() &&
		isPage(s.header) && bytes.HasPrefix(bytes.TrimSpace(s.body), []byte("<"))
}

// judge applies the rule for bodies, unless the headers have said more than a body can.
func judge(s state) jobstate.Verdict {
	if s.isFinal() {
		return jobstate.Verdict{Outcome: jobstate.Succeeded, Progress: -1}
	}
	v := jobstate.Judge(jobstate.Reply{
		Status: s.status, Body: s.body, First: !s.before.Answered,
		SawAccepted: s.before.Accepted && !s.endpoint.named.Operation,
	})
	if v.Outcome == jobstate.Succeeded && (s.moved || s.endpoint.named.Operation && v.Field == "") {
		v.Outcome = jobstate.Running
	}
	return v
}

// conclude returns the reading for a state with the given outcome. A job that has succeeded has its result
// at resultURL, or if that is empty in the state itself.
func conclude[T any](ctx context.Context, q bide.Query, s state, outcome jobstate.Outcome, resultURL string) (bide.Reading[T], error) {
	if outcome != jobstate.Succeeded {
		return decode[T](s.answer, true)
	}
	result := s.answer
	if resultURL != "" {
		var err error
		q.Hold = -1
		if result, err = s.first.at(place{URL: resultURL}).poll(ctx, q, validator{}); err != nil {
			return bide.Reading[T]{}, err
		}
		if result.status == http.StatusAccepted || result.status/100 != 2 { // it is not there yet
			return decode[T](s.answer, true)
		}
	}
	r, err := decode[T](result, false)
	return bide.Reading[T]{Value: r.Value, Done: err == nil}, err
}

// An operation is the status of a long-running operation, as Microsoft's API guidelines define it.
type operation struct{ Status, ResourceLocation string }

func readOperation(body []byte) (op operation) {
	_ = json.Unmarshal(body, &op) // no status is an unknown one
	return op
}

func (op operation) outcome() jobstate.Outcome {
	switch strings.ToLower(op.Status) {
	case "succeeded", "completed":
		return jobstate.Succeeded
	case "failed", "canceled", "cancelled":
		return jobstate.Failed
	default:
		return jobstate.Running
	}
}
