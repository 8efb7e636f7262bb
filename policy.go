package bide

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// A Policy says how often to try and when to give up. Any number of waits can share one.
//
// In every field zero means the default and a negative value means "none". The zero Policy follows
// the source's hints and asks to be held. The overall deadline is the context's.
type Policy struct {
	Pace Pace

	// Jitter is the share by which each gap is varied, so that clients drift apart; the default is
	// 0.1. It never takes a gap past MaxInterval or a wait below a hint. With any jitter, gaps
	// vary by at least half until just after the first good attempt, and again from each failure on,
	// since those are the times when a crowd is in step.
	Jitter float64

	// Hold is how long a source may wait for a change before it answers. The default, 25 s, is under
	// the idle limit of common proxies; if holds are cut off sooner, the loop asks for shorter ones. A
	// job's progress does not end a hold, so to show progress ask for a short one; the job's end is
	// still heard at once.
	Hold time.Duration

	// RequestTimeout limits one attempt, on top of any time that its source may hold it. The default
	// is 10 s.
	RequestTimeout time.Duration

	// Patience ends the wait after this long with no change, not counting waits that a refusal
	// ordered. The default is 5 minutes for a Poll with no deadline, and otherwise none.
	Patience time.Duration

	// MaxAttempts ends the wait after this many attempts. The default is none.
	MaxAttempts int

	// MaxErrors ends the wait after this many failed attempts in a row. The default is none for Watch
	// and 5 for Poll. But a Poll with a deadline waits out any outage once its source has answered.
	MaxErrors int

	// Throttle, if set, spaces the attempts of all the waits that share it.
	Throttle *Throttle

	// Observe, if set, is called by the loop after each attempt, failed ones included.
	Observe func(Attempt)
}

const (
	none = -1

	// Settings are taken to be within these bounds. Less than the shortest is likely a number that lacks
	// its unit, and sums of more than the longest could overflow.
	shortestSetting = time.Millisecond
	longestSetting  = 50 * 365 * 24 * time.Hour

	pollInterval     = 2 * time.Second // the default for Poll
	defaultMaxErrors = 5
)

// Steady tries every 2 s, at most 60 times, and stops after 5 errors in a row. Like [Relaxed],
// [Eager] and [Ramp], it keeps its pace through errors, has no jitter and never asks to be held.
func Steady() Policy { return fixed(2*time.Second, 60) }

// Relaxed tries every 5 s, at most 48 times.
func Relaxed() Policy { return fixed(5*time.Second, 48) }

// Eager tries every 500 ms, at most 240 times.
func Eager() Policy { return fixed(500*time.Millisecond, 240) }

// Ramp waits 1 s, 2 s, 4 s and from then on 5 s.
func Ramp() Policy {
	p := fixed(time.Second, 0)
	p.Pace.MaxInterval, p.Pace.Ramp = 5*time.Second, true
	return p
}

// Crowd is for one of very many watchers. It tries every 10 s, doubles that up to 30 s while attempts
// fail or take 1 s or more, and halves it again when they are good.
func Crowd() Policy {
	return Policy{Pace: Pace{Interval: 10 * time.Second, MaxInterval: 30 * time.Second, Slow: time.Second}}
}

func fixed(interval time.Duration, attempts int) Policy {
	return Policy{
		Pace:   Pace{Interval: interval, MaxInterval: none},
		Jitter: none, Hold: none, MaxAttempts: attempts, MaxErrors: defaultMaxErrors,
	}
}

// Validate names each field whose value is likely a mistake, for settings that come from users. A loop
// does not need it: it takes such a value as the nearest one that makes sense.
func (p Policy) Validate() error {
	var faults []error
	for _, field := range []struct {
		name  string
		value time.Duration
	}{
		{"Pace.Interval", p.Pace.Interval}, {"Pace.MaxInterval", p.Pace.MaxInterval}, {"Pace.Slow", p.Pace.Slow},
		{"Hold", p.Hold}, {"RequestTimeout", p.RequestTimeout}, {"Patience", p.Patience},
	} {
		if 0 < field.value && field.value < shortestSetting {
			faults = append(faults, fmt.Errorf("%s is %v, and must be at least %v", field.name, field.value, shortestSetting))
		}
	}
	if pace := p.Pace; 0 < pace.MaxInterval && pace.MaxInterval < pace.Interval {
		faults = append(faults, fmt.Errorf("Pace.MaxInterval is %v, and must be at least Pace.Interval, %v", pace.MaxInterval, pace.Interval))
	}
	if !(p.Jitter <= 1) { // so written to catch NaN
		faults = append(faults, fmt.Errorf("%s is %v, and must be at most 1", "Jitter", p.Jitter))
	}
	return errors.Join(faults...)
}

// observe reports an attempt. After the last one there is no wait.
func (p Policy) observe(a Attempt, last bool) {
	if last {
		a.Wait = 0
	}
	if p.Observe != nil {
		p.Observe(a)
	}
}

// withDefaults fills in the fields that set the pace, and brings them within bounds.
func (p Policy) withDefaults(watching bool) Policy {
	usual := Pace{Interval: pollInterval, MaxInterval: 10 * time.Second}
	if watching {
		usual = Crowd().Pace
	}
	if p.Pace.MaxInterval > 0 {
		usual.Interval = min(usual.Interval, p.Pace.MaxInterval)
	}
	if p.Pace.Interval >= usual.MaxInterval {
		usual.MaxInterval = none // or jitter could only shorten the gap
	}
	p.Pace.Interval = setting(max(p.Pace.Interval, 0), usual.Interval)
	p.Pace.MaxInterval = setting(p.Pace.MaxInterval, usual.MaxInterval)
	p.Pace.Slow = setting(p.Pace.Slow, usual.Slow)
	p.Jitter = min(cmp.Or(p.Jitter, 0.1), 1)
	p.Hold = setting(p.Hold, 25*time.Second)
	p.RequestTimeout = setting(p.RequestTimeout, 10*time.Second)
	return p
}

func setting(d, usual time.Duration) time.Duration {
	if d = cmp.Or(d, usual); d <= 0 {
		return d
	}
	return min(max(d, shortestSetting), longestSetting)
}
