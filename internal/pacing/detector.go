package pacing

import "time"

const (
	// negligibleWait is the share of the timescale under which a wait, or a rise in one, is noise.
	negligibleWait = 0.01

	// minBacklog is the fewest in flight that can be called a surge, or a hung handler. Chance alone
	// puts nearly this many on a quiet server ("idle").
	minBacklog = 16
)

// An overloadDetector looks for a queue behind the Controller, in two ways. The slope of latency against
// the number in flight shows any queue, but only once its slowest requests have ended. A surge shows in
// the first few answers, but only if the overload is steep and all requests share the queue.
type overloadDetector struct {
	timescale time.Duration
	queued    int // windows in a row that showed a queue

	open, first, last batch // the one being filled, and those that took the first and the latest step
	steps             int
	answers           regression // since the first step
	drifted           bool       // those steps are no surge, whatever follows
}

const (
	// A window shows a queue if its slope is over queueSlope by queueErrors standard errors. The slope
	// is well under 1 since each of "three replicas" sees only its own part of the queue.
	queueSlope  = 0.3
	queueErrors = 3

	// queuedWindows must show one: a handler that merely "turns slow" gives one that looks the same.
	queuedWindows = 2

	// queueWait is the share of the timescale from which a queue matters ("one worker, as busy").
	queueWait = 0.025

	// maxQueueWait is the most work, as a share of the timescale, that stays in flight after a queue
	// was found late, as in a "cold start".
	maxQueueWait = 0.4
)

// judge returns an estimator if this window confirms a queue.
func (d *overloadDetector) judge(w *sampleWindow) *capacityEstimator {
	d.queued++
	if slope, stdErr := w.waited.queueing(); slope-queueErrors*stdErr <= queueSlope || w.waited.drifts() {
		d.queued = 0
	}
	if d.queued < queuedWindows || w.latency() <= queueWait*d.timescale.Seconds() {
		return nil
	}
	full := min(w.inFlight(), w.throughput()*maxQueueWait*d.timescale.Seconds())
	return newEstimator(w.throughput(), w.all.count, full/2, full)
}

// In a surge the backlog grows, and even the quickest answers come ever later. Without a queue they
// cannot: a handler that "turns slow" takes one step, and one that is "slow and uneven" still has quick
// answers. So it takes surgeSteps.
const (
	surgeSteps = 3

	// batchSize is the fewest answers to judge. With more, "64 uneven workers" are found too late.
	batchSize = 6

	// A batch takes a step if, since the last step, its quickest answer and the number that it found in
	// flight have grown by these factors, and there are stepBacklog times more in flight by now.
	stepLatency  = 1.25
	stepInFlight = 1.1
	stepBacklog  = 1.2

	// The steps are void if an answer takes under stepRelapse of the last step's time, or if the backlog
	// has stopped growing after stepExpiry times that long. "64 workers" answer in clumps, and come
	// close to both.
	stepRelapse = 2.0 / 3
	stepExpiry  = 2

	// stepServed is the least share of those ahead of the quickest that were answered before it.
	stepServed = 1.0 / 3
)

// A batch is a few answers in a row.
type batch struct {
	began, ended  time.Duration
	quickest      time.Duration
	count         int
	sum, greatest int // of the numbers in flight when its requests were admitted
}

func (b *batch) add(now time.Duration, t Ticket) {
	if latency := now - t.admitted; b.count == 0 || latency < b.quickest {
		b.quickest = latency
	}
	b.ended, b.count, b.sum, b.greatest = now, b.count+1, b.sum+t.inFlight, max(b.greatest, t.inFlight)
}

func (b *batch) inFlight() float64 { return float64(b.sum) / float64(max(b.count, 1)) }

// answer notes the end of a request, which leaves inFlight, and returns an estimator if there is a surge.
func (d *overloadDetector) answer(now time.Duration, t Ticket, inFlight int) *capacityEstimator {
	d.answers.add(t, now-t.admitted)
	if d.open.add(now, t); d.open.count < batchSize || now-d.open.began < scale(d.timescale, detectingSpan) {
		return nil
	}
	b := d.open
	d.open = batch{began: now}
	if d.step(b, inFlight); d.steps < surgeSteps || now == d.first.ended {
		return nil
	}
	d.drifted = d.drifted || d.answers.drifts()
	answers := d.answers.latencyByTime.count
	capacity := answers / (now - d.first.ended).Seconds()
	if d.drifted || capacity*b.quickest.Seconds() <= stepServed*b.inFlight() {
		return nil
	}
	// The first step was taken as the workers ran out, or was the new time of service itself.
	workers := max(d.first.inFlight(), capacity*d.first.quickest.Seconds())
	e := newEstimator(capacity, answers, workers, b.inFlight())
	e.counting, e.countedFrom = true, d.first.ended
	return e
}

func (d *overloadDetector) step(b batch, inFlight int) {
	growing := inFlight >= minBacklog && float64(inFlight) > stepBacklog*float64(b.greatest)
	later := b.quickest > scale(d.last.quickest, stepLatency)+scale(d.timescale, negligibleWait)
	expired := d.steps == 0 || b.ended-d.last.began > stepExpiry*d.last.quickest
	switch {
	case growing && later && b.inFlight() > stepInFlight*d.last.inFlight():
		if d.steps == 0 {
			d.first, d.answers, d.drifted = b, regression{}, false
		}
		d.last, d.steps = b, d.steps+1
	case b.quickest < scale(d.last.quickest, stepRelapse), !growing && expired:
		d.last, d.steps = b, 0
	}
}
