package bide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

const defaultPatience = 5 * time.Minute

// limits counts one caller's attempts, and decides when that caller gives up.
type limits struct {
	attempts, errors int
	answered         bool // an attempt has been good, or refused
	quietSince       time.Duration
}

// check counts an attempt, and returns the reason to give up after it, if there is one.
func (l *limits) check(p Policy, watching bool, deadline time.Duration, a Attempt) error {
	l.count(a)
	if !watching && deadline <= 0 {
		p.Patience = cmp.Or(p.Patience, defaultPatience)
	}
	if !watching && (deadline <= 0 || !l.answered) {
		p.MaxErrors = cmp.Or(p.MaxErrors, defaultMaxErrors)
	}

	var reason error
	switch {
	case errors.Is(a.Err, ErrPermanent), errors.Is(a.Err, ErrJobFailed):
		return a.Err
	case p.MaxErrors > 0 && l.errors >= p.MaxErrors:
		reason = fmt.Errorf("%w: %d in a row", ErrTooManyErrors, l.errors)
	case p.MaxAttempts > 0 && l.attempts >= p.MaxAttempts:
		reason = fmt.Errorf("%w after %d attempts", ErrStillRunning, l.attempts)
	case p.Patience > 0 && a.Elapsed-l.quietSince >= p.Patience:
		reason = fmt.Errorf("%w after %v with no change", ErrStillRunning, p.Patience)
	case deadline > 0 && a.After > 0 && a.Elapsed+a.After >= deadline:
		reason = fmt.Errorf("%w, and told to wait %v: %w", ErrStillRunning, a.After, context.DeadlineExceeded)
	default:
		return nil
	}
	return ending(reason, a.Err)
}

func (l *limits) count(a Attempt) {
	hint, refused := refusalOf(a.Err)
	l.attempts++
	l.answered = l.answered || a.Err == nil || refused
	l.quietSince += min(a.paused, a.Elapsed) // a caller of a Group may have joined during the pause
	switch {
	case hint > 0:
		l.quietSince += a.Latency + a.Wait
	case a.Err != nil:
		l.errors++
	default:
		l.errors = 0
	}
	if a.Changed {
		l.quietSince = a.Elapsed
	}
}
