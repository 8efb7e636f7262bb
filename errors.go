package bide

import (
	"errors"
	"fmt"
	"os"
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

	// ErrPermanent means that an attempt failed in a way that trying again cannot mend.
	ErrPermanent = errors.New("permanent error")

	// ErrStopped means that the wait was ended by [Group.Stop] or [Group.Close].
	ErrStopped = errors.New("stopped")
)

var errNoAnswer = fmt.Errorf("no answer within the request timeout: %w", os.ErrDeadlineExceeded)

// Permanent marks a source's error as one that ends the wait. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrPermanent, err)
}

// RetryAfter marks a source's error as a refusal with a hint: the other side is pacing this one. The
// loop waits at least d, as do all that share its [Throttle], and counts the refusal against neither
// MaxErrors nor Patience. It returns err itself if err is nil or d is not positive.
func RetryAfter(err error, d time.Duration) error {
	if err == nil || d <= 0 {
		return err
	}
	return &refusal{err, min(d, maxHint)}
}

// Refused marks a source's error as a refusal with no hint, such as a bare 429. It is a transient
// failure that also slows down all who share the loop's [Throttle]. Refused(nil) is nil.
func Refused(err error) error {
	if err == nil {
		return nil
	}
	return &refusal{error: err}
}

type refusal struct {
	error
	after time.Duration
}

func (r *refusal) Unwrap() error { return r.error }

// refusalOf reports whether err is a refusal, and its hint.
func refusalOf(err error) (after time.Duration, refused bool) {
	if err == nil {
		return 0, false
	}
	var r *refusal
	if !errors.As(err, &r) {
		return 0, false
	}
	return r.after, true
}

// ending joins the reason for giving up with the last failure, which may be nil.
func ending(reason, failure error) error {
	if failure == nil {
		return reason
	}
	return fmt.Errorf("%w; the last attempt failed: %w", reason, failure)
}
