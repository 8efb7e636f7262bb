package bide

import (
	"cmp"
	"time"
)

// A Policy says how often to look and when to give up. It holds no state, so it can be shared.
//
// In every field zero means the default and a negative value means "none". The zero Policy follows
// the source's hints and asks to be held. The overall deadline is the context's.
type Policy struct {
	Pace Pace

	// Jitter is the share by which each gap is varied, so that clients drift apart; the default is
	// 0.1. It never takes a gap past MaxInterval or a wait below a hint. With any jitter, gaps
	// vary by at least half until just after the first good look, and again from each failure on,
	// since those are the times when a crowd is in step.
	Jitter float64

	// Hold is how long a source may wait for news before it answers. The default, 25 s, is under
	// the idle limit of common proxies. A job's progress does not end a hold, so to show progress
	// ask for a short one; the job's end is still heard at once.
	Hold time.Duration

	// RequestTimeout limits one look, on top of Hold. The default is 10 s.
	RequestTimeout time.Duration

	// Patience ends the wait after this long with no change, not counting waits that a refusal
	// ordered. The default is 5 minutes for a Poll with no deadline, and otherwise none.
	Patience time.Duration

	// MaxAttempts ends the wait after this many looks. The default is none.
	MaxAttempts int

	// MaxErrors ends the wait after this many failed attempts in a row. The default is 5 for Poll and
	// none for Watch.
	MaxErrors int

	// Observe, if set, is called by the loop after each attempt, failed ones included.
	Observe func(Attempt)
}

// A Pace sets the gap between the end of one look and the start of the next.
//
// The gap doubles after a look that failed or was slow, up to MaxInterval, and halves after a good
// one, down to Interval. Where no look counts as slow, one good look brings it all the way back.
type Pace struct {
	// Interval is the usual gap; a source's hint can only lengthen it. If Interval is zero, the
	// loop returns when the source tells it to, and without a hint after 2 s (Poll) or 10 s (Watch).
	// A Watch then backs off from the source's last hint, taken as 2 s to 10 s.
	Interval time.Duration

	// MaxInterval caps the gap, though not a hint. The default is 10 s for Poll and 30 s for Watch.
	// With none, the gap never grows.
	MaxInterval time.Duration

	// Slow is the latency from which a look counts as slow. Time spent held does not count. The
	// default is none for Poll and 1 s for Watch.
	Slow time.Duration

	// Ramp doubles the gap after every look, good or bad.
	Ramp bool

	// NoRecover leaves the gap as it is after a good look.
	NoRecover bool
}

const (
	none         = -1
	pollInterval = 2 * time.Second // the default for Poll
)

// Steady looks every 2 s, at most 60 times, and stops after 5 errors in a row. Like [Relaxed],
// [Eager] and [Ramp], it keeps its pace through errors, has no jitter and never asks to be held.
func Steady() Policy { return fixed(2*time.Second, 60) }

// Relaxed looks every 5 s, at most 48 times.
func Relaxed() Policy { return fixed(5*time.Second, 48) }

// Eager looks every 500 ms, at most 240 times.
func Eager() Policy { return fixed(500*time.Millisecond, 240) }

// Ramp waits 1 s, 2 s, 4 s and from then on 5 s.
func Ramp() Policy {
	p := fixed(time.Second, 0)
	p.Pace.MaxInterval, p.Pace.Ramp = 5*time.Second, true
	return p
}

// Crowd is for one of very many watchers. It looks every 10 s, doubles that up to 30 s while looks
// fail or take 1 s or more, and halves it again when they are good.
func Crowd() Policy {
	return Policy{Pace: Pace{Interval: 10 * time.Second, MaxInterval: 30 * time.Second, Slow: time.Second}}
}

func fixed(interval time.Duration, attempts int) Policy {
	return Policy{
		Pace:   Pace{Interval: interval, MaxInterval: none},
		Jitter: none, Hold: none, MaxAttempts: attempts, MaxErrors: 5,
	}
}

func (p Policy) observe(a Attempt) {
	if p.Observe != nil {
		p.Observe(a)
	}
}

// withDefaults fills in the zero fields.
func (p Policy) withDefaults(watching, hasDeadline bool) Policy {
	usual := Crowd().Pace
	if !watching {
		usual = Pace{Interval: pollInterval, MaxInterval: 10 * time.Second}
		p.MaxErrors = cmp.Or(p.MaxErrors, 5)
		if !hasDeadline {
			p.Patience = cmp.Or(p.Patience, 5*time.Minute)
		}
	}
	if p.Pace.MaxInterval > 0 {
		usual.Interval = min(usual.Interval, p.Pace.MaxInterval)
	}
	if p.Pace.Interval >= usual.MaxInterval {
		usual.MaxInterval = none // or jitter could only shorten the gap
	}
	p.Pace.Interval = cmp.Or(max(p.Pace.Interval, 0), usual.Interval)
	p.Pace.MaxInterval = cmp.Or(p.Pace.MaxInterval, usual.MaxInterval)
	p.Pace.Slow = cmp.Or(p.Pace.Slow, usual.Slow)
	p.Jitter = min(cmp.Or(p.Jitter, 0.1), 1)
	p.Hold = cmp.Or(p.Hold, 25*time.Second)
	p.RequestTimeout = cmp.Or(p.RequestTimeout, 10*time.Second)
	return p
}

// next returns the gap that follows gap, which is zero after the first look.
func (p Pace) next(gap time.Duration, troubled bool) time.Duration {
	first := gap == 0
	gap = max(gap, p.Interval)
	switch {
	case p.Ramp && first:
		return gap
	case p.Ramp || troubled:
		return gap + min(gap, p.limit()-gap) // doubles, and cannot overflow
	case p.NoRecover:
		return gap
	case p.Slow > 0:
		return max(gap/2, p.Interval)
	default:
		return p.Interval
	}
}

func (p Pace) limit() time.Duration { return max(p.Interval, p.MaxInterval) }
