package main

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

const maxDelayMillis = 3000

// A delay slows a handler by a time that the page sets, to stand in for a server under load.
type delay struct{ millis atomic.Int64 }

func (d *delay) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(time.Duration(d.millis.Load()) * time.Millisecond):
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
}

func (d *delay) serveGet(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, d.millis.Load()) }

func (d *delay) servePut(w http.ResponseWriter, r *http.Request) {
	millis, err := strconv.ParseInt(r.URL.Query().Get("ms"), 10, 64)
	if err != nil || millis < 0 || millis > maxDelayMillis {
		http.Error(w, fmt.Sprint("ms must be a whole number from 0 to ", maxDelayMillis), http.StatusBadRequest)
		return
	}
	d.millis.Store(millis)
}
