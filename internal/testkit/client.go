package testkit

import (
	"context"
	"net/http"
	"net/http/httptest"
)

// Client returns a client that calls h directly. With no socket between them, the two can share a
// [testing/synctest] bubble.
func Client(h http.Handler) *http.Client { return &http.Client{Transport: direct{h}} }

type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	d.ServeHTTP(recorder, r.Clone(r.Context()))
	if err := context.Cause(r.Context()); err != nil {
		return nil, err
	}
	res := recorder.Result()
	res.Request = r
	return res, nil
}
