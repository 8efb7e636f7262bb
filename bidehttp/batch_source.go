package bidehttp

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/bide/bide"
)

// NewBatch returns a group that follows any number of jobs with one request at a time. e is where
// the server has [Jobs.ServeBatch], and done reports whether a job has ended, well or badly. If it is
// nil, none ever does.
func NewBatch[T any](e Endpoint, done func(T) bool, p bide.Policy) *bide.Group[string, T] {
	e = e.withSession()
	return bide.NewBatch(func(ids []string) bide.Source[map[string]bide.Reading[T]] {
		get := Get[batchBody[T]](e.withIDs(ids), nil)
		return func(ctx context.Context, q bide.Query) (bide.Reading[map[string]bide.Reading[T]], error) {
			r, err := get(ctx, q)
			if err == nil && !r.Unchanged && r.Value.Items == nil {
				err = bide.Permanent(errors.New(`the reply is no batch: it has no "items"`))
			}
			jobs := make(map[string]bide.Reading[T], len(r.Value.Items))
			for id, job := range r.Value.Items {
				jobs[id] = bide.Reading[T]{Value: job, Done: done != nil && done(job)}
			}
			return bide.Reading[map[string]bide.Reading[T]]{
				Value: jobs, Version: r.Version, Unchanged: r.Unchanged, Held: r.Held, After: r.After,
			}, err
		}
	}, maxBatch, p)
}

// withIDs returns e with a query that names ids. Commas part those in "ids", so one that holds a
// comma goes in an "id" of its own.
func (e Endpoint) withIDs(ids []string) Endpoint {
	var listed, whole []string
	for _, id := range ids {
		if strings.Contains(id, ",") {
			whole = append(whole, id)
		} else {
			listed = append(listed, id)
		}
	}
	e = e.with("ids", strings.Join(listed, ","))
	if u, err := url.Parse(e.URL); err == nil && whole != nil {
		u.RawQuery += "&" + url.Values{"id": whole}.Encode()
		e.URL = u.String()
	}
	return e
}
