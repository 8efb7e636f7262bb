package bide

import (
	"math/rand/v2"
	"time"
)

const (
	// minGap bounds the rate of attempts whatever a source does, unless Interval is shorter still.
	minGap = 100 * time.Millisecond

	// maxHint keeps an absurd hint from overflowing, or from ending all attempts for good.
	maxHint = 24 * time.Hour

	// hintJitter is the most that jitter adds to a hint. A server that hands out return slots has
	// spread its clients already.
	hintJitter = 0.05

	// lastAttemptLead is how long before the deadline a hold ends and the last attempt begins.
	lastAttemptLead = 250 * time.Millisecond
)

// An Attempt is the record of one call to a source.
type Attempt struct {
	Key      any           // in a [Group], the key; in a batch, a slice of them
	Elapsed  time.Duration // from the start of the wait to the end of this attempt
	Latency  time.Duration // of this attempt, time held included
	Hold     time.Duration // as in the [Query]
	After    time.Duration // as in the [Reading]
	Held     bool          // as in the [Reading]
	Progress float64       // as in the latest [Reading]
	Changed  bool          // the attempt found a new value
	Err      error

	paused time.Duration // how long a hint to the loop's Throttle kept this attempt back

	// The rest is filled in by [Schedule.Next].

	N         int           // attempts made, this one included
	Errors    int           // failed attempts in a row, refusals with a hint aside
	Remaining time.Duration // until the job's end, as its progress suggests; zero if unknown or overdue
	Gap       time.Duration // what the Pace asks for, before jitter and hints
	Wait      time.Duration // until the next attempt
}

// A Schedule is the arithmetic of one loop, with no clock, timer or goroutine. [Poll] and [Watch]
// each drive one; only a program that keeps its own time, such as a simulator, needs it directly.
type Schedule struct {
	Policy   Policy
	Watching bool          // take the defaults of Watch, not those of Poll
	Deadline time.Duration // from the start of the wait; zero for none
	Rand     *rand.Rand    // for jitter; nil for the global source

	limits   limits
	holds    holds
	forecast forecast

	gap     time.Duration
	reached bool          // an attempt has been good
	hint    time.Duration // of the last good attempt
	invited bool          // that attempt had a hint or was held
	refused bool          // the last attempt was a refusal
	spread  bool          // a good attempt has been followed by a widely varied gap, and none has failed since
}

func (s *Schedule) policy() Policy { return s.Policy.withDefaults(s.Watching) }

// Hold returns the [Query.Hold] for an attempt that begins at elapsed.
func (s *Schedule) Hold(elapsed time.Duration) time.Duration {
	hold := s.holds.cap(s.policy().Hold, elapsed)
	switch {
	case s.Watching && !s.reached: // a watcher wants the present state first
		return min(hold, 0)
	case s.Deadline > 0:
		return min(hold, max(s.Deadline-elapsed-lastAttemptLead, 0))
	default:
		return hold
	}
}

// Next takes the record of an attempt and completes it. The error, if any, ends the wait.
func (s *Schedule) Next(a Attempt) (Attempt, error) {
	p := s.policy()
	hint, refused := refusalOf(a.Err)
	if hint > 0 {
		a.After = hint
	}
	a.After = min(a.After, maxHint)
	if a.Err == nil {
		s.reached, s.hint, s.invited = true, a.After, a.After > 0 || a.Held
	}

	// With no pace of its own, a loop comes back when it is told to, and backs off from there.
	following := s.Policy.Pace.Interval <= 0
	if following && s.invited {
		p.Pace.Interval = min(max(s.hint, min(pollInterval, p.Pace.Interval)), p.Pace.limit())
	}
	// A first refusal is left to its hint or to the throttle. A second shows that those are not enough.
	excused := refused && !s.refused && (following && hint > 0 || p.Throttle != nil)
	s.refused = refused
	failed := a.Err != nil && !excused

	held := s.holds.update(a)
	slow := p.Pace.Slow > 0 && a.Latency >= p.Pace.Slow && !held
	troubled := slow || failed
	s.gap = p.Pace.next(s.gap, troubled)
	a.Gap = s.gap
	if remaining, known := s.forecast.update(a); known {
		a.Remaining = max(remaining, 0)
		if !troubled {
			a.Gap = s.forecast.gap(p.Pace, remaining)
		}
	}
	a.Wait = s.wait(p, a, following && a.After > 0 && !failed || a.sourceWaits())

	giveUp := s.limits.check(s.Policy, s.Watching, s.Deadline, a)
	a.N, a.Errors = s.limits.attempts, s.limits.errors
	return a, giveUp
}

// wait returns the time from the end of attempt a to the start of the next. If the source sets the
// pace, the gap does not apply.
func (s *Schedule) wait(p Policy, a Attempt, sourcePaces bool) time.Duration {
	afterHint := func(hint time.Duration) time.Duration {
		return max(min(minGap, p.Pace.Interval), s.between(hint, 1, 1+min(p.Jitter, hintJitter)))
	}
	floor := afterHint(a.After)
	s.spread = s.spread && a.Err == nil
	if sourcePaces {
		return floor
	}
	wait := max(floor, s.jittered(p, a.Gap))
	s.spread = a.Err == nil
	if a.Err != nil && a.After <= 0 { // an outage must not draw more attempts than health did
		wait = max(wait, afterHint(s.hint))
	}
	if lastAttempt := s.Deadline - a.Elapsed - lastAttemptLead; lastAttempt >= floor {
		return min(wait, lastAttempt)
	}
	return wait
}

func (s *Schedule) jittered(p Policy, gap time.Duration) time.Duration {
	share := p.Jitter
	if share > 0 && !s.spread {
		share = max(share, 0.5)
	}
	high := 1 + share
	if p.Pace.MaxInterval > 0 {
		high = min(high, float64(p.Pace.limit())/float64(gap))
	}
	return s.between(gap, 1-share, high)
}

// between returns d times a random factor from low to high, or d itself if there is no such range.
func (s *Schedule) between(d time.Duration, low, high float64) time.Duration {
	if d > 0 && low < high {
		random := rand.Float64
		if s.Rand != nil {
			random = s.Rand.Float64
		}
		d += time.Duration(float64(d) * (low - 1 + random()*(high-low)))
	}
	return d
}
