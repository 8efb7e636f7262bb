package main

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

const maxDelayMillis = 3000

// A brake slows a handler by a delay that the page sets, to stand in for a server under load.
type brake struct{ millis atomic.Int64 }

func (b *brake) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(time.Duration(b.millis.Load()) * time.Millisecond):
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
}

func (b *brake) serveGet(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, b.millis.Load()) }

func (b *brake) servePut(w http.ResponseWriter, r *http.Request) {
	millis, err := strconv.ParseInt(r.URL.Query().Get("ms"), 10, 64)
	if err != nil || millis < 0 || millis > maxDelayMillis {
		http.Error(w, fmt.Sprint("ms must be a whole number from 0 to ", maxDelayMillis), http.StatusBadRequest)
		return
	}
	b.millis.Store(millis)
}
