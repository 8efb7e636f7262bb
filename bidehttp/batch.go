package bidehttp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// maxBatch keeps a batch's URL, with ids the size of a UUID, under the 8 KiB that proxies allow.
const maxBatch = 200

// missingStatuses are about one job alone, so they must not end the wait for the others.
var missingStatuses = []int{http.StatusForbidden, http.StatusNotFound, http.StatusGone}

type batchBody[T any] struct {
	Items   map[string]T `json:"items"`
	Missing []string     `json:"missing"`
}

// ServeBatch answers for up to 200 jobs at once, named by the query ?ids=a,b,c. A request that
// prefers to wait is held until one has ended or is missing that the client did not know of.
func (j *Jobs[T]) ServeBatch(w http.ResponseWriter, r *http.Request) {
	ids := strings.FieldsFunc(strings.Join(r.URL.Query()["ids"], ","), func(c rune) bool { return c == ',' })
	slices.Sort(ids)
	if ids = slices.Compact(ids); len(ids) == 0 || len(ids) > maxBatch {
		serveError(w, r, &Problem{
			Status: http.StatusBadRequest, Code: "bad_ids",
			Detail: fmt.Sprintf("Give from 1 to %d ids, as in ?ids=a,b,c. This request has %d.", maxBatch, len(ids)),
		})
		return
	}
	var (
		jobs  batchState[T]
		known = -1 // how many endings the client has seen
	)
	waits, err := j.cache.await(w, r, func() (news bool, err error) {
		if jobs, err = j.getAll(r, ids); err != nil {
			return false, err
		}
		if known < 0 {
			if known = 0; hasTag(r, jobs.tag(ids)) {
				known = jobs.ended()
			}
		}
		return jobs.ended() != known, nil
	}, ids...)
	if err != nil {
		serveError(w, r, err)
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

// A batchState has the job for each id of a batch, or nil where it is missing.
type batchState[T any] []*jobState[T]

func (j *Jobs[T]) getAll(r *http.Request, ids []string) (batchState[T], error) {
	jobs := make(batchState[T], len(ids))
	for i, id := range ids {
		job, err := j.get(r, id)
		if err == nil {
			jobs[i] = job
		} else if p, ok := ownProblem(err); !ok || !slices.Contains(missingStatuses, p.Status) {
			return nil, err
		}
	}
	return jobs, nil
}

func (b batchState[T]) ended() (n int) {
	for _, job := range b {
		if job == nil || job.done {
			n++
		}
	}
	return n
}

// soonest returns the running job that wants the earliest look, of those with an estimate.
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
