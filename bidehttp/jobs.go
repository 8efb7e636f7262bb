package bidehttp

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/bide/bide/internal/pacing"
)

// A Job is the state of one piece of slow work.
type Job[T any] struct {
	// Value is what clients are sent, as JSON: the progress, and in the end the result. ServeStatus
	// and ServeBatch send nothing else, so it should show whether the job has ended, and how. Keep
	// the present time out of it, or no two polls will ever be the same.
	Value T

	// Done says that the job has ended.
	Done bool

	// Failure says that the job has ended badly, and why. ServeResult sends it with status 422.
	Failure *Problem

	// ExpectedAt is the estimated end, if there is one. Clients that cannot be held are told to come
	// back more often as it nears, which pays only if it sharpens as the job runs.
	ExpectedAt time.Time
}

// Jobs serves the state of jobs, by id. A request that prefers to wait is held until its job ends;
// progress does not end a hold.
//
// A job is read and encoded once, and served from memory until Changed is called or 20 s pass. Set
// the fields before first use, and do not copy a Jobs after that.
type Jobs[T any] struct {
	// Read returns the present state. An error that is a *[Problem], such as [ErrNotFound], is sent
	// to the client; any other is logged, and sent as a bare 500.
	Read func(ctx context.Context, id string) (Job[T], error)

	// Allow, if set, says whether a request may see a job. One that it may not see does not exist.
	Allow func(r *http.Request, id string) bool

	cache cache[*jobState[T]]
}

type jobState[T any] struct {
	Job[T]
	*reply
}

// Changed says that Read would now return something else for id. Call it after the change has been
// committed, on every replica that hears of it.
func (j *Jobs[T]) Changed(id string) { j.cache.changed(id) }

// ChangedAll is Changed for every id, as is due when news of changes may have been missed.
func (j *Jobs[T]) ChangedAll() { j.cache.changedAll() }

// ServeStatus answers 200 with the job's Value, however the job stands. Its route must have an
// {id} wildcard.
func (j *Jobs[T]) ServeStatus(w http.ResponseWriter, r *http.Request) {
	job, waits, err := j.await(w, r, r.PathValue("id"))
	if err != nil {
		serveError(w, r, err)
		return
	}
	job.serve(w, r, http.StatusOK, waits, job.pace())
}

// ServeResult answers 202 while the job runs, 200 once it has succeeded, and 422 if it failed. Its
// route must have an {id} wildcard.
func (j *Jobs[T]) ServeResult(w http.ResponseWriter, r *http.Request) {
	j.serveResult(w, r, r.PathValue("id"), nil)
}

// Accepted answers the request that started a job, as ServeResult does, and may hold it likewise.
//
// resultURL, where ServeResult serves the job, goes out as Location. A relative one is resolved
// against the request; behind a proxy, give an absolute one. Each amend function may alter a copy
// of the job for this reply alone.
func (j *Jobs[T]) Accepted(w http.ResponseWriter, r *http.Request, id, resultURL string, amend ...func(*Job[T])) {
	base := url.URL{Scheme: "http", Host: r.Host, Path: r.URL.Path}
	if r.TLS != nil {
		base.Scheme = "https"
	}
	location, err := base.Parse(resultURL)
	if err != nil {
		serveError(w, r, err)
		return
	}
	w.Header().Set("Location", location.String())
	j.serveResult(w, r, id, amend)
}

func (j *Jobs[T]) serveResult(w http.ResponseWriter, r *http.Request, id string, amend []func(*Job[T])) {
	job, waits, err := j.await(w, r, id)
	if err == nil && len(amend) > 0 {
		amended := job.Job
		for _, f := range amend {
			f(&amended)
		}
		job, err = encodeJob(amended)
	}
	switch {
	case err != nil:
		serveError(w, r, err)
	case job.Failure != nil:
		failure := *job.Failure
		failure.Status = http.StatusUnprocessableEntity
		failure.ServeHTTP(w, r)
	case job.done:
		job.serve(w, r, http.StatusOK, waits, 0)
	default:
		job.serve(w, r, http.StatusAccepted, waits, job.pace())
	}
}

func (j *Jobs[T]) await(w http.ResponseWriter, r *http.Request, id string) (job *jobState[T], waits bool, err error) {
	waits, err = j.cache.await(w, r, func() (news bool, err error) {
		job, err = j.get(r, id)
		return err == nil && job.done, err
	}, id)
	return job, waits, err
}

func (j *Jobs[T]) get(r *http.Request, id string) (*jobState[T], error) {
	if id == "" {
		return nil, errors.New("the job has no id; does its route have an {id} wildcard?")
	}
	if j.Allow != nil && !j.Allow(r, id) {
		return nil, ErrNotFound
	}
	return j.cache.get(r.Context(), id, j.read)
}

func (j *Jobs[T]) read(ctx context.Context, id string) (*jobState[T], error) {
	job, err := j.Read(ctx, id)
	if err != nil {
		return nil, err
	}
	return encodeJob(job)
}

func encodeJob[T any](job Job[T]) (*jobState[T], error) {
	encoded, err := encode(job.Value, job.Done || job.Failure != nil)
	return &jobState[T]{job, encoded}, err
}

// pace is how long a client that is not held should leave the job alone.
func (s *jobState[T]) pace() time.Duration {
	if s.ExpectedAt.IsZero() {
		return anyPace
	}
	return pacing.JobHint(time.Until(s.ExpectedAt))
}
