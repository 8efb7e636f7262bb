package bide

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	// minGap bounds the rate of looks whatever a source does, unless Interval is shorter still.
	minGap = 100 * time.Millisecond

	// maxHint keeps an absurd hint from overflowing, or from ending all looks for good.
	maxHint = 24 * time.Hour

	// hintJitter is the most that jitter adds to a hint. A server that hands out return slots has
	// spread its clients already.
	hintJitter = 0.05

	// lastAttemptLead is how long before the deadline a hold ends and the last attempt begins.
	lastAttemptLead = 250 * time.Millisecond
)

// An Attempt is the record of one look.
type Attempt struct {
	Elapsed time.Duration // from the start of the wait to the end of this look
	Latency time.Duration // of this look, time held included
	Hold    time.Duration // as in the [Query]
	After   time.Duration // as in the [Reading]
	Held    bool          // as in the [Reading]
	Changed bool          // the look brought news
	Err     error

	// The rest is filled in by [Schedule.Next].

	N      int           // attempts made, this one included
	Errors int           // failed attempts in a row, refusals aside
	Gap    time.Duration // what the Pace asks for, before jitter and hints
	Wait   time.Duration // until the next look
}

// A Schedule is the arithmetic of one loop, with no clock, timer or goroutine. [Poll] and [Watch]
// each drive one; only a program that keeps its own time, such as a simulator, needs it directly.
type Schedule struct {
	Policy   Policy
	Watching bool          // take the defaults of Watch, not those of Poll
	Deadline time.Duration // from the start of the wait; zero for none
	Rand     *rand.Rand    // for jitter; nil for the global source

	attempts, errors int
	gap           time.Duration
	invited       time.Duration // the pace that the last good look asked for; zero if it named none
	quietSince    time.Duration
	spread        bool // a good look has been followed by a widely varied gap, and none has failed since
}

func (s *Schedule) policy() Policy { return s.Policy.withDefaults(s.Watching, s.Deadline > 0) }

// Hold returns the [Query.Hold] for a look that begins at elapsed.
func (s *Schedule) Hold(elapsed time.Duration) time.Duration {
	hold := s.policy().Hold
	switch {
	case s.Watching && s.attempts == 0: // a watcher wants the present state first
		return min(hold, 0)
	case s.Deadline > 0:
		return min(hold, max(s.Deadline-elapsed-lastAttemptLead, 0))
	default:
		return hold
	}
}

// Next takes the record of a look and completes it. The error, if any, ends the wait.
func (s *Schedule) Next(a Attempt) (Attempt, error) {
	p := s.policy()
	var refusal *refusal
	refused := errors.As(a.Err, &refusal)
	switch {
	case refused:
		a.After = refusal.after
	case a.Err != nil:
		s.errors++
	default:
		s.errors = 0
	}
	a.After = min(a.After, maxHint)
	p.Pace.Interval = s.interval(p, a)

	// A bare answer at the end of a full hold was held, whether or not it says so.
	held := a.Held || a.Hold > 0 && a.Latency >= a.Hold-a.Hold/10
	slow := p.Pace.Slow > 0 && a.Latency >= p.Pace.Slow && !held
	s.attempts++
	s.gap = p.Pace.next(s.gap, slow || a.Err != nil)
	a.N, a.Errors, a.Gap, a.Wait = s.attempts, s.errors, s.gap, s.wait(p, a)

	switch {
	case a.Changed:
		s.quietSince = a.Elapsed
	case refused:
		s.quietSince += a.Latency + a.Wait
	}
	return a, s.verdict(p, a)
}

// interval returns the gap that back-off starts from. A source that has been inviting looks sooner
// than the default is not left alone for twice the default over one failure.
func (s *Schedule) interval(p Policy, a Attempt) time.Duration {
	if a.Err == nil {
		s.invited = 0
		if a.After > 0 || a.Held {
			s.invited = max(a.After, pollInterval)
		}
	}
	if s.invited == 0 || s.Policy.Pace.Interval > 0 {
		return p.Pace.Interval
	}
	return min(p.Pace.Interval, s.invited)
}

// wait returns the time from the end of look a to the start of the next.
func (s *Schedule) wait(p Policy, a Attempt) time.Duration {
	ownPace := s.Policy.Pace.Interval > 0
	floor := max(min(minGap, p.Pace.Interval), s.between(a.After, 1, 1+min(p.Jitter, hintJitter)))
	s.spread = s.spread && a.Err == nil

	// A source that claims to hold but answers at once with nothing is not doing the waiting.
	sourceWaits := a.Held && (a.Changed || a.Latency >= min(a.Hold, time.Second)/2)
	if sourceWaits || a.After > 0 && !ownPace {
		return floor
	}
	wait := max(floor, s.jitteredGap(p))
	s.spread = a.Err == nil
	if lastAttempt := s.Deadline - a.Elapsed - lastAttemptLead; !ownPace && lastAttempt >= floor {
		return min(wait, lastAttempt)
	}
	return wait
}

func (s *Schedule) jitteredGap(p Policy) time.Duration {
	share := p.Jitter
	if share > 0 && !s.spread {
		share = max(share, 0.5)
	}
	high := 1 + share
	if p.Pace.MaxInterval > 0 {
		high = min(high, float64(p.Pace.limit())/float64(s.gap))
	}
	return s.between(s.gap, 1-share, high)
}

// between returns d times a random factor from low to high, or d itself if there is no such range.
func (s *Schedule) between(d time.Duration, low, high float64) time.Duration {
	if d <= 0 || high <= low {
		return d
	}
	random := rand.Float64
	if s.Rand != nil {
		random = s.Rand.Float64
	}
	return d + time.Duration(float64(d)*(low-1+random()*(high-low)))
}

// verdict returns the reason to give up after look a, if there is one.
func (s *Schedule) verdict(p Policy, a Attempt) error {
	var reason error
	switch {
	case errors.Is(a.Err, ErrPermanent), errors.Is(a.Err, ErrJobFailed):
		return a.Err
	case p.MaxErrors > 0 && a.Errors >= p.MaxErrors:
		reason = fmt.Errorf("%w: %d in a row", ErrTooManyErrors, a.Errors)
	case p.MaxAttempts > 0 && a.N >= p.MaxAttempts:
		reason = fmt.Errorf("%w after %d attempts", ErrStillRunning, a.N)
	case p.Patience > 0 && a.Elapsed-s.quietSince >= p.Patience:
		reason = fmt.Errorf("%w after %v with no change", ErrStillRunning, p.Patience)
	case s.Deadline > 0 && a.After > 0 && a.Elapsed+a.After >= s.Deadline:
		reason = fmt.Errorf("%w, and told to wait %v: %w", ErrStillRunning, a.After, context.DeadlineExceeded)
	default:
		return nil
	}
	return ending(reason, a.Err)
}
