package bidehttp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// maxBatch keeps a batch's URL, with ids the size of a UUID, under the 8 KiB that proxies allow.
const maxBatch = 200

type batchBody[T any] struct {
	Items   map[string]T `json:"items"`
	Missing []string     `json:"missing"`
}

// ServeBatch answers for up to 200 jobs at once, named by the query ?ids=a,b,c. An id that holds a
// comma goes in a parameter of its own, as in ?ids=a,b&id=x,y. A request that prefers to wait is held
// until a job has ended or is missing that the client did not know of.
func (j *Jobs[T]) ServeBatch(w http.ResponseWriter, r *http.Request) {
	ids, err := batchIDs(r.URL.Query())
	if err != nil {
		serveError(w, r, j.Logger, err)
		return
	}
	jobs, waits, err := j.awaitBatch(w, r, ids)
	if err != nil {
		serveError(w, r, j.Logger, err)
		return
	}
	state := &reply{tag: jobs.tag(ids), done: jobs.ended() == len(ids)}
	if !hasTag(r, state.tag) {
		state.body = jobs.encode(ids)
	}
	pace := anyPace
	if soonest := jobs.soonest(); soonest != nil {
		pace = soonest.pace()
	}
	state.serve(w, r, http.StatusOK, waits, pace)
}

// batchIDs returns the ids that a query names, sorted and without repeats.
func batchIDs(query url.Values) ([]string, error) {
	ids := append(strings.Split(strings.Join(query["ids"], ","), ","), query["id"]...)
	ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" })
	slices.Sort(ids)
	if ids = slices.Compact(ids); len(ids) == 0 || len(ids) > maxBatch {
		return nil, &Problem{
			Status: http.StatusBadRequest, Code: "bad_ids",
			Detail: fmt.Sprintf("Give from 1 to %d ids, as in ?ids=a,b,c. This request has %d.", maxBatch, len(ids)),
		}
	}
	return ids, nil
}

// A batchState has the job for each id of a batch, or nil where it is missing.
type batchState[T any] []*jobState[T]

func (j *Jobs[T]) awaitBatch(w http.ResponseWriter, r *http.Request, ids []string) (jobs batchState[T], waits bool, err error) {
	allowed := make([]bool, len(ids))
	for i, id := range ids {
		err := r.Context().Err()
		if err == nil {
			err = j.authorize(r, id)
		}
		if err != nil && !isMissing(err) {
			return nil, false, err
		}
		allowed[i] = err == nil
	}
	known := 0 // how many endings the client has seen
	waits, err = j.cache.await(w, r, func(ctx context.Context, repeat bool) (bool, time.Time, error) {
		latest, soonest := make(batchState[T], len(ids)), time.Now().Add(forever)
		for i, id := range ids {
			if !allowed[i] {
				continue
			}
			job, due, err := j.get(ctx, id, repeat)
			if err != nil && !isMissing(err) {
				return false, due, err
			}
			if latest[i] = job; job != nil && due.Before(soonest) {
				soonest = due
			}
		}
		if jobs = latest; !repeat && hasTag(r, jobs.tag(ids)) {
			known = jobs.ended()
		}
		return jobs.ended() != known, soonest, nil
	}, ids...)
	return jobs, waits, err
}

// isMissing reports whether err is about one job alone, and so must not end the wait for the others.
func isMissing(err error) bool {
	p, ok := ownProblem(err)
	return ok && (p.Status == http.StatusForbidden || p.Status == http.StatusNotFound || p.Status == http.StatusGone)
}

func (b batchState[T]) ended() (n int) {
	for _, job := range b {
		if job == nil || job.done {
			n++
		}
	}
	return n
}

// soonest returns the running job that wants the earliest poll, of those with an estimate.
func (b batchState[T]) soonest() *jobState[T] {
	running := slices.DeleteFunc(slices.Clone(b), func(job *jobState[T]) bool {
		return job == nil || job.done || job.ExpectedAt.IsZero()
	})
	if len(running) == 0 {
		return nil
	}
	return slices.MinFunc(running, func(a, b *jobState[T]) int { return cmp.Compare(a.pace(), b.pace()) })
}

func (b batchState[T]) tag(ids []string) string {
	var parts []byte
	for i, job := range b {
		parts = append(append(parts, ids[i]...), ',')
		if job != nil {
			parts = append(parts, job.tag...)
		}
		parts = append(parts, ',')
	}
	return entityTag(parts)
}

func (b batchState[T]) encode(ids []string) []byte {
	body := batchBody[json.RawMessage]{Items: map[string]json.RawMessage{}, Missing: []string{}}
	for i, job := range b {
		if job == nil {
			body.Missing = append(body.Missing, ids[i])
		} else {
			body.Items[ids[i]] = job.body
		}
	}
	encoded, _ := json.Marshal(body) // of strings and valid JSON, so it cannot fail
	return append(encoded, '\n')
}
