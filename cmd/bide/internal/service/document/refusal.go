package document

import (
	"errors"
	"fmt"
	"time"
)

// Reason is the stable word for why the service turned a request down.
type Reason string

// The reasons.
const (
	NotFound    Reason = "not_found"
	Conflict    Reason = "conflict" // the thing is in no state for what was asked
	Invalid     Reason = "invalid"
	Oversize    Reason = "too_large"
	CursorGone  Reason = "cursor_gone"
	QueueFull   Reason = "queue_full"
	DiskFull    Reason = "disk_full"
	Unavailable Reason = "unavailable" // the database or the file store is out of reach
)

// A Refusal is an error whose message is meant for whoever made the request.
type Refusal struct {
	Reason     Reason
	Message    string        // names the cause and the cure
	RetryAfter time.Duration // when asking again may help, if that is known
	Cause      error         // for the log; may be nil
}

// Refuse returns a *[Refusal].
func Refuse(reason Reason, format string, args ...any) error {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Refused reports whether err is a refusal for the given reason.
func Refused(err error, reason Reason) bool {
	r, ok := errors.AsType[*Refusal](err)
	return ok && r.Reason == reason
}

func (r *Refusal) Error() string {
	if r.Cause != nil {
		return fmt.Sprintf("%s (%v)", r.Message, r.Cause)
	}
	return r.Message
}

func (r *Refusal) Unwrap() error { return r.Cause }
