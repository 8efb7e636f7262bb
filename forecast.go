package bide

import "time"

// The gaps that progress sets. The simulator's jobs with steady, stalling and jumping progress fix them.
const (
	// closeIn is the share of the time left that is waited. The rest forgives a forecast that is late.
	closeIn = 0.85

	// nearGap is the shortest gap, as a share of the usual one.
	nearGap = 0.3

	// Progress often jumps to the end, and the lag is then half a gap. So the gap is at most farGap times
	// the usual one, which keeps that lag under twice a timer's.
	farGap = 1.8

	// A job is left alone for longer only while it is young: under earlyPart done, and within earlyGaps
	// usual gaps of when it began to move.
	earlyPart = 0.4
	earlyGaps = 9

	// overdueGap is the share of its lateness for which a late job is left alone, so that one which is
	// stuck at 99% soon gets the usual gap again.
	overdueGap = 0.25
)

// A forecast estimates a job's end from its mean speed since it was first seen to move.
type forecast struct {
	first, last sample // last is the latest advance
	now         time.Duration
	started     bool
}

type sample struct {
	at       time.Duration
	progress float64
}

// update learns from an attempt, and returns the time left, which is negative once the job is overdue.
func (f *forecast) update(a Attempt) (remaining time.Duration, known bool) {
	f.now = a.Elapsed
	switch seen := (sample{a.Elapsed, min(a.Progress, 1)}); {
	case a.Err != nil:
	case !(seen.progress > 0): // the job is queued, or does not say; so written to catch NaN
		f.first, f.last, f.started = sample{at: seen.at}, sample{at: seen.at}, true
	case !f.started || seen.progress < f.last.progress: // progress that falls is that of a new stage
		f.first, f.last, f.started = seen, seen, true
	case seen.progress > f.last.progress:
		f.last = seen
	}
	if f.last.progress <= f.first.progress {
		return 0, false
	}
	return f.until(1), true
}

// until returns the time from now until the job is expected to reach the given progress.
func (f *forecast) until(progress float64) time.Duration {
	ahead := float64(f.last.at-f.first.at) * (progress - f.last.progress) / (f.last.progress - f.first.progress)
	return f.last.at - f.now + time.Duration(min(max(ahead, 0), float64(longestSetting)))
}

// gap returns how long to leave a job that has the given time left.
func (f *forecast) gap(p Pace, remaining time.Duration) time.Duration {
	near := scale(p.Interval, nearGap)
	if remaining < 0 {
		return min(max(scale(-remaining, overdueGap), near), p.Interval)
	}
	young := min(f.until(earlyPart), f.first.at+earlyGaps*min(p.Interval, maxHint)-f.now)
	far := max(scale(p.Interval, farGap), young)
	return min(max(scale(remaining, closeIn), near), far, p.limit())
}

func scale(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }
