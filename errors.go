package bide

import (
	"errors"
	"fmt"
	"time"
)

// The ways in which a wait can end without a result; test for them with [errors.Is]. The error also
// wraps the source's last failure, if its last attempt failed. A canceled wait returns its context's
// cause.
var (
	// ErrJobFailed means that the polling worked and the job did not. A source says so by returning
	// an error that wraps it.
	ErrJobFailed = errors.New("the job failed")

	// ErrStillRunning means that time ran out: the deadline, Patience or MaxAttempts. Nothing is
	// known to be wrong with the job, and the wait can be taken up again.
	ErrStillRunning = errors.New("still running")

	// ErrTooManyErrors means that MaxErrors attempts in a row failed.
	ErrTooManyErrors = errors.New("too many errors")

	// ErrPermanent means that a look failed in a way that looking again cannot mend.
	ErrPermanent = errors.New("permanent error")

	// ErrStopped means that the wait was ended by [Group.Stop] or [Group.Close].
	ErrStopped = errors.New("stopped")
)

// Permanent marks a source's error as one that ends the wait. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrPermanent, err)
}

// RetryAfter marks a source's error as a refusal: the other side is pacing this one. The loop waits
// at least d, and counts the refusal against neither MaxErrors nor Patience. It returns err itself
// if err is nil or d is not positive.
func RetryAfter(err error, d time.Duration) error {
	if err == nil || d <= 0 {
		return err
	}
	return &refusal{err, d}
}

type refusal struct {
	error
	after time.Duration
}

func (r *refusal) Unwrap() error { return r.error }

// ending joins the reason for giving up with the last failure, which may be nil.
func ending(reason, failure error) error {
	if failure == nil {
		return reason
	}
	return fmt.Errorf("%w; the last attempt failed: %w", reason, failure)
}
