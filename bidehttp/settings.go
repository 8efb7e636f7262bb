package bidehttp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// defaultRefresh is under the longest hold, so that a change that nobody announced ends one.
	defaultRefresh = 20 * time.Second

	// minRefresh is the gap that bide's clients leave between polls. Nobody would see a fresher state.
	minRefresh = 100 * time.Millisecond

	// forever is long enough, and can be added to a time without overflow.
	forever = 100 * 365 * 24 * time.Hour

	// defaultMaxReads is about the size of a database's pool of connections, or a backend's of workers.
	defaultMaxReads = 16

	// readTimeout limits a Read function, which runs on no request's context.
	readTimeout = 10 * time.Second
)

var errNoRead = errors.New("Read is nil; it must be a function")

// callRead calls a handler's Read function. Its context has no request's values, which would reach
// every other request that shares the result.
func callRead[T any](read func(context.Context, string) (T, error), key string) (value T, err error) {
	if read == nil {
		return value, errNoRead
	}
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	return read(ctx, key)
}

// lookupOf queues only the reads of held requests, which one change can wake by the thousand. New
// requests come at their own rate, which is a Pacer's to limit.
func lookupOf[S any](from reader[S], key string, maxReads int, repeat bool) lookup[S] {
	l := lookup[S]{key: key, from: from, repeat: repeat}
	if repeat {
		l.maxReads = cmp.Or(maxReads, defaultMaxReads)
	}
	return l
}

// refreshOr returns the time that a Refresh field stands for.
func refreshOr(field, fallback time.Duration) time.Duration {
	if field < 0 {
		return forever
	}
	return min(max(cmp.Or(field, fallback), minRefresh), forever)
}

func validateRefresh(kind string, refresh time.Duration) error {
	if 0 < refresh && refresh < minRefresh {
		return fmt.Errorf("%s.Refresh is %v; it must be at least %v", kind, refresh, minRefresh)
	}
	return nil
}

func validateRead[T any](kind string, read func(context.Context, string) (T, error)) error {
	if read == nil {
		return fmt.Errorf("%s.%w", kind, errNoRead)
	}
	return nil
}
