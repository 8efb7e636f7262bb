package store

import (
	"errors"
	"syscall"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// DiskFull is the refusal for a write that found no room.
func DiskFull(cause error) error {
	return &document.Refusal{Reason: document.DiskFull, Cause: cause,
		Message: "The server's disk is full. What is stored is unharmed: free some space and try again."}
}

// ExplainDisk turns the system's errors for a full disk into [DiskFull], and returns others as they are.
func ExplainDisk(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return DiskFull(err)
	}
	return err
}

// Unavailable is the refusal for an outage of what, such as "database".
func Unavailable(what string, cause error) error {
	return &document.Refusal{Reason: document.Unavailable, Cause: cause, RetryAfter: 2 * time.Second,
		Message: "The server cannot reach its " + what + " just now. Nothing is lost: try again shortly."}
}
