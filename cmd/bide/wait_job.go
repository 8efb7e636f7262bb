package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/curl"
	"github.com/bide/bide/cmd/bide/internal/jq"
	"github.com/bide/bide/internal/jobstate"
)

const stillRunning = "still running: "

type jobReading = bide.Reading[bidehttp.JobStatus[[]byte]]

func (w *waiter) waitForJob(ctx context.Context, p bide.Policy) (err error) {
	e := w.endpoint(w.url)
	if w.start {
		if e, err = w.startJob(ctx, e, p); err != nil {
			return w.explain(err)
		}
	}
	var attempts history
	var forecast bide.Schedule // for the time left, since only --progress may set the pace
	p.Observe = func(a bide.Attempt) {
		w.line.note(attempts.record(a))
		if a.Err == nil && a.Wait > 0 && w.seen.reason != "" {
			next, _ := forecast.Next(bide.Attempt{Elapsed: a.Elapsed, Progress: w.seen.share})
			w.line.show(stillRunning+w.seen.reason, w.seen.share, next.Remaining)
		}
	}
	_, err = bide.Poll(ctx, w.jobSource(e), p)
	if errors.Is(err, bide.ErrStillRunning) && w.seen.field != "" {
		err = fmt.Errorf("%w; %s", err, w.seen.reason)
	}
	return w.explain(attempts.ending(err))
}

// jobSource lays the flags' conditions over what the library makes of each answer.
func (w *waiter) jobSource(e bidehttp.Endpoint) bide.Source[bidehttp.JobStatus[[]byte]] {
	source := bidehttp.Track[[]byte](e)
	if w.decide() {
		source = undecided(bidehttp.Result[[]byte](e))
	}
	return func(ctx context.Context, q bide.Query) (jobReading, error) {
		r, err := source(ctx, q)
		if r.Unchanged || err != nil && !errors.Is(err, bidehttp.ErrUnknownState) {
			return r, err
		}
		first, a := w.seen.reason == "", w.read(ctx, r.Value.Value, w.warn)
		w.seen = sighting{body: a.body, field: r.Value.Field, reason: excerpt(a.body), share: max(r.Value.Progress, 0)}
		if r.Value.Field != "" {
			w.seen.reason = jobstate.Verdict{Field: r.Value.Field, Word: r.Value.Word}.Reason()
		}
		if w.share.given() {
			r.Progress = evaluate(&w.share, (*jq.Expr).Share, a)
			w.seen.share = r.Progress
		}
		switch failure := w.failure(a); {
		case failure != nil || err != nil:
			return r, cmp.Or(failure, err)
		case w.decide():
			r.Done, err = w.applyConditions(a, r.Done)
		case r.Done && w.seen.field == "" && first && w.guessed != "":
			err = bide.Permanent(fmt.Errorf("%w: %s names no state, so it may not be the job's URL", bidehttp.ErrUnknownState, w.guessed))
		case r.Done && w.seen.field == "":
			w.seen.reason = "the status is 2xx and not 202"
		}
		return r, err
	}
}

// undecided gives a source the shape of Track, with a percentage but no state.
func undecided(source bide.Source[[]byte]) bide.Source[bidehttp.JobStatus[[]byte]] {
	return func(ctx context.Context, q bide.Query) (jobReading, error) {
		r, err := source(ctx, q)
		status := bidehttp.JobStatus[[]byte]{Value: r.Value, Progress: jobstate.Progress(r.Value)}
		return jobReading{Value: status, Version: r.Version, Done: r.Done, Unchanged: r.Unchanged, Held: r.Held, After: r.After}, err
	}
}

// applyConditions judges an answer by --until and --match. It is final if it is not a 202.
func (w *waiter) applyConditions(a reply, final bool) (done bool, err error) {
	if w.until.given() && !a.isJSON && final && len(a.body) > 0 {
		return false, fmt.Errorf("--until needs JSON, but the answer is %.60q; for text, use --match", a.body)
	}
	reason, done := w.met(a)
	w.seen.reason = cmp.Or(reason, w.seen.reason)
	return done, nil
}

// explain adds the cure to an ending that has one.
func (w *waiter) explain(err error) error {
	p, answered := errors.AsType[*bidehttp.Problem](err)
	switch {
	case errors.Is(err, bidehttp.ErrUnknownState):
		cause := strings.TrimPrefix(err.Error(), bide.ErrPermanent.Error()+": ")
		return exitError{exitUsage, cause + "\n" + suggestCondition(w.seen)}
	case answered && p.Status == http.StatusNotFound && w.guessed != "" && w.seen.reason == "":
		return exitError{exitUsage, "the job has been started, but it is not at " + w.guessed + "\n" + adviceToFollow}
	case answered && errors.Is(err, bide.ErrJobFailed):
		w.seen.body = p.Body
	}
	if _, isJSON := jq.Parse(w.body); answered && isJSON && w.header.Get("Content-Type") == curl.FormType &&
		(p.Status == http.StatusBadRequest || p.Status == http.StatusUnsupportedMediaType || p.Status == http.StatusUnprocessableEntity) {
		return fmt.Errorf("%w\nAs in curl, -d sends a form. For JSON, add -H 'Content-Type: application/json'", err)
	}
	return err
}

func excerpt(body []byte) string {
	const length = 200
	return cmp.Or(oneLine(fmt.Sprintf("%.*s", length, body)), "the answer is empty")
}
