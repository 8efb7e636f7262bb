package bidehttp

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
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
// A job is read and encoded once, and served from memory until Changed is called or Refresh has
// passed. Set the fields before first use, and do not copy a Jobs after that.
type Jobs[T any] struct {
	// Read returns the present state. It is called as a [Resource]'s is.
	Read func(ctx context.Context, id string) (Job[T], error)

	// ID says which job a request to ServeStatus or ServeResult is for. The default is the route's
	// {id} wildcard, which [http.ServeMux] and chi set, but gin and echo do not.
	ID func(*http.Request) string

	// Allow, if set, says whether a request may see a job. One that it may not see does not exist.
	// It is called once for each id of a request, before the job is read.
	Allow func(r *http.Request, id string) bool

	// Authorize is like Allow, for a check that can fail. It returns nil to allow and [ErrNotFound]
	// to refuse. Other errors are treated as those of Read. If both are set, both must allow.
	Authorize func(r *http.Request, id string) error

	// Refresh, MaxReads and Logger are as for a [Resource].
	Refresh  time.Duration
	MaxReads int
	Logger   *slog.Logger

	cache cache[*jobState[T]]
}

type jobState[T any] struct {
	Job[T]
	*reply
}

// Validate is like [Resource.Validate].
func (j *Jobs[T]) Validate() error {
	return errors.Join(validateRead("Jobs", j.Read), validateRefresh("Jobs", j.Refresh))
}

// Changed says that Read would now return something else for id. Call it after the change has been
// committed, on every replica that hears of it.
func (j *Jobs[T]) Changed(id string) { j.cache.changed(id) }

// ChangedAll is Changed for every id, as is due when some changes may have been missed.
func (j *Jobs[T]) ChangedAll() { j.cache.changedAll() }

// ServeStatus answers 200 with the job's Value, however the job stands.
func (j *Jobs[T]) ServeStatus(w http.ResponseWriter, r *http.Request) {
	job, waits, err := j.await(w, r, j.id(r), false)
	if err != nil {
		serveError(w, r, j.Logger, err)
		return
	}
	job.serve(w, r, http.StatusOK, waits, job.pace())
}

// ServeResult answers 202 while the job runs, 200 once it has succeeded, and 422 if it failed.
func (j *Jobs[T]) ServeResult(w http.ResponseWriter, r *http.Request) {
	job, waits, err := j.await(w, r, j.id(r), false)
	if err != nil {
		serveError(w, r, j.Logger, err)
		return
	}
	job.serveResult(w, r, waits)
}

// Accepted answers the request that started a job, as ServeResult does, and may hold it likewise.
//
// resultURL, where ServeResult serves the job, goes out as Location. A relative one is resolved
// against the request, with its X-Forwarded-Proto and X-Forwarded-Host; behind a proxy that does not
// name the scheme, it goes out as a path. Each amend function may alter a copy of the job for this
// reply alone.
func (j *Jobs[T]) Accepted(w http.ResponseWriter, r *http.Request, id, resultURL string, amend ...func(*Job[T])) {
	location, err := resolve(r, resultURL)
	if err != nil {
		serveError(w, r, j.Logger, err)
		return
	}
	w.Header().Set("Location", location.String())
	job, waits, err := j.await(w, r, id, true)
	if err == nil && len(amend) > 0 {
		amended := job.Job
		for _, f := range amend {
			f(&amended)
		}
		job, err = encodeJob(amended)
	}
	if err != nil {
		serveError(w, r, j.Logger, err)
		return
	}
	job.serveResult(w, r, waits)
}

func (j *Jobs[T]) id(r *http.Request) string {
	if j.ID != nil {
		return j.ID(r)
	}
	return r.PathValue("id")
}

var errNoID = errors.New("the job has no id; give its route an {id} wildcard, or set Jobs.ID")

// await returns the job to answer with. If r has just started it, it is read even if r's context has
// ended, since an error would make the client start it again.
func (j *Jobs[T]) await(
	w http.ResponseWriter, r *http.Request, id string, started bool,
) (job *jobState[T], waits bool, err error) {
	if id == "" {
		return nil, false, errNoID
	}
	if err := j.authorize(r, id); err != nil {
		return nil, false, err
	}
	waits, err = j.cache.await(w, r, func(ctx context.Context, repeat bool) (bool, time.Time, error) {
		if started && !repeat {
			ctx = context.WithoutCancel(ctx)
		}
		latest, due, err := j.get(ctx, id, repeat)
		if err != nil {
			return false, due, err
		}
		job = latest
		return job.done, due, nil
	}, id)
	return job, waits, err
}

func (j *Jobs[T]) authorize(r *http.Request, id string) error {
	if j.Allow != nil && !j.Allow(r, id) {
		return ErrNotFound
	}
	if j.Authorize != nil {
		return j.Authorize(r, id)
	}
	return nil
}

func (j *Jobs[T]) get(ctx context.Context, id string, repeat bool) (job *jobState[T], due time.Time, err error) {
	return j.cache.get(ctx, lookupOf(j, id, j.MaxReads, repeat))
}

func (j *Jobs[T]) read(id string) (*jobState[T], time.Duration, error) {
	job, err := callRead(j.Read, id)
	if err != nil {
		return nil, 0, err
	}
	state, err := encodeJob(job)
	return state, refreshOr(j.Refresh, defaultRefresh), err
}

func encodeJob[T any](job Job[T]) (*jobState[T], error) {
	encoded, err := encode(job.Value, job.Done || job.Failure != nil)
	return &jobState[T]{job, encoded}, err
}

func (s *jobState[T]) serveResult(w http.ResponseWriter, r *http.Request, waits bool) {
	switch {
	case s.Failure != nil:
		asJobFailure(*s.Failure).ServeHTTP(w, r)
	case s.done:
		w.Header().Set("Bide-Result", "final") // so that no client takes the value for a job's status
		s.serve(w, r, http.StatusOK, waits, 0)
	default:
		s.serve(w, r, http.StatusAccepted, waits, s.pace())
	}
}

// asJobFailure returns p as a 422 that no client takes for the faults of its own request; see listsErrors.
func asJobFailure(p Problem) *Problem {
	p.Status = http.StatusUnprocessableEntity
	if p.Extra["errors"] != nil && p.Extra["state"] == nil {
		p.Extra = maps.Clone(p.Extra)
		p.Extra["state"] = "failed"
	}
	return &p
}

// pace is how long a client that is not held should leave the job alone.
func (s *jobState[T]) pace() time.Duration {
	if s.ExpectedAt.IsZero() {
		return anyPace
	}
	return pacing.JobHint(time.Until(s.ExpectedAt))
}
