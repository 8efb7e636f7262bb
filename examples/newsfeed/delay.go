package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/bide/bide/bidehttp"
)

const maxDelayMillis = 3000

// A delay slows a handler by a time that the page sets, to stand in for a server under load.
type delay struct {
	millis atomic.Int64
	shown  bidehttp.Resource[int64] // every open page watches it
}

func newDelay() *delay {
	d := new(delay)
	d.shown.Read = func(context.Context, string) (int64, error) { return d.millis.Load(), nil }
	return d
}

func (d *delay) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(time.Duration(d.millis.Load()) * time.Millisecond):
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
}

func (d *delay) servePut(w http.ResponseWriter, r *http.Request) {
	millis, err := strconv.ParseInt(r.URL.Query().Get("ms"), 10, 64)
	if err != nil || millis < 0 || millis > maxDelayMillis {
		http.Error(w, fmt.Sprint("ms must be a whole number from 0 to ", maxDelayMillis), http.StatusBadRequest)
		return
	}
	d.millis.Store(millis)
	d.shown.Changed("")
}
