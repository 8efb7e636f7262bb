package pacing

import (
	"math"
	"time"
)

// A capacityEstimator follows the capacity of a handler that has been found full. By Little's law, n
// requests that are served in w seconds make n/w a second. Where there is a queue, that is the capacity.
// Where there is none, it is only a lower bound.
type capacityEstimator struct {
	capacity float64 // requests a second
	samples  float64 // how many answers it rests on

	// The handler works on about workers requests at once. It is surely full with fullCount in flight,
	// or with fullLatency seconds' worth if that is more, as it is when workers have been added.
	workers, fullCount, fullLatency float64

	// A wide pool's first window takes long to end. Until then, answers are simply counted.
	counting    bool
	countedFrom time.Duration

	trusted float64       // the capacity when the handler was last shown to be full
	trial   *sampleWindow // unless it is nil, the window since which the limit has been raised

	calm     float64 // about how many hints have passed with no sign of a queue
	roomy    bool    // the last window showed ample room
	speedups int     // windows in a row in which the same workers seemed to have become much quicker
}

func newEstimator(capacity, samples, workers, full float64) *capacityEstimator {
	return &capacityEstimator{
		capacity: capacity, samples: samples, workers: workers, fullCount: full, fullLatency: full / capacity,
		trusted: capacity,
	}
}

func (e *capacityEstimator) full() float64 {
	full := max(e.fullCount, e.capacity*e.fullLatency)
	if e.trial != nil {
		return max(full, trialLimit*e.trial.inFlight())
	}
	return full
}

// The limit leaves room, past a full handler, for a few requests and for a share of the timescale's
// work. That serves chance bursts, and shows at once if the handler could do more.
const (
	spareRequests = 3
	spareWork     = 0.05
)

// limit is the most to have in flight.
func (e *capacityEstimator) limit(timescale time.Duration) float64 {
	return e.full() + spareRequests + e.capacity*spareWork*timescale.Seconds()
}

// answer notes the end of a request, which leaves inFlight.
func (e *capacityEstimator) answer(now time.Duration, inFlight int) {
	if e.counting = e.counting && float64(inFlight+1) >= e.fullCount; e.counting {
		e.samples++
		e.capacity = e.samples / (now - e.countedFrom).Seconds()
		e.fullLatency = e.fullCount / e.capacity
	}
}

const (
	// A window hints at a queue if its slope is over hintSlope by hintErrors standard errors. That is
	// less proof than it takes to find an overload, since a mistake costs less.
	hintSlope  = 0.1
	hintErrors = 2

	// leap is the factor from which a change in capacity is taken at once, not averaged in. A rise must
	// follow a window that showed ample times the capacity: among "4 uneven workers", chance alone can
	// make one window seem to leap.
	leap  = 2.2
	ample = 1.4

	// gain is the share of an error that is mended in the time of one hint. A hint takes effect only when
	// the client returns, so mending it all would overshoot.
	gain = 0.5

	// fallingSamples is the most that old answers count for against a full handler that serves less, as
	// in a "gradual fall". With fewer, chance lowers the goodput of "4 uneven workers".
	fallingSamples = 400

	// The standard errors under which a slope can be trusted by itself, and together with others.
	smallError = 0.1
	fairError  = 0.25

	// workersGain is low enough to survive the moment of recovery, which looks like a queue.
	workersGain = 0.3
)

// judge learns from a window. Clients are now told to return after hint.
func (e *capacityEstimator) judge(w *sampleWindow, hint time.Duration) {
	e.counting = false
	n, hints := w.inFlight(), min(float64(w.ended-w.began)/float64(hint), 1)
	slope, stdErr := w.waited.queueing()
	queue := slope-hintErrors*stdErr > hintSlope
	if queue && stdErr < fairError {
		e.workers += workersGain * min(n-e.workers, 0)
	}
	queue = queue || n >= e.full()

	shown := w.throughput()
	if e.calm = min(e.calm+hints, maxCalm); queue {
		e.calm /= 2
	} else {
		shown = e.possible(w)
	}
	if capacity, ok := e.leapt(w, shown, queue); ok {
		e.capacity, e.samples = capacity, w.all.count
		return
	}
	if measured := queue && n >= e.workers; !measured && shown < e.capacity {
		return
	}
	if n >= e.full() && shown < e.capacity {
		e.samples = min(e.samples, fallingSamples)
	}
	e.samples += w.all.count
	weight := gain * hints
	if queue { // early on, a plain mean of all the samples learns faster
		weight = max(weight, w.all.count/e.samples)
	}
	e.capacity += weight * (min(shown, leap*e.capacity) - e.capacity)
}

// Room that no window can show is found by trying. The first try is for firstTry more than was shown,
// and each calm hint adds nextTry, so that when "many workers are lost" their return is found in a few.
const (
	firstTry = 0.05
	nextTry  = 0.2
	maxCalm  = 4

	// halfTrustError is the standard error at which a slope is half believed.
	halfTrustError = 0.2
)

// possible is the capacity that a window with no queue suggests. If latency did not rise with the number
// in flight, it held in the busiest moments too, which were about √n above the mean.
func (e *capacityEstimator) possible(w *sampleWindow) float64 {
	n := w.inFlight()
	slope, stdErr := w.waited.queueing()
	room := 1 - min(max(slope, 0), 1)
	trust := 1 / (1 + stdErr*stdErr/(halfTrustError*halfTrustError))
	return n / w.latency() * (1 + room*(firstTry+nextTry*e.calm+trust/math.Sqrt(n)))
}

// A wide pool that has become quicker is nearly idle, and so shows little of what it could do. But it
// still has its workers, so its capacity has risen as its latency has fallen. A queue that drains
// lowers latency too, so this holds only with widePool in flight and no hint of a queue, and unless the
// slope is exact, for speedupWindows in a row ("4 uneven workers", "64 uneven workers").
const (
	widePool       = 6
	speedupWindows = 3
)

// leapt returns the new capacity, if it is far from the old.
func (e *capacityEstimator) leapt(w *sampleWindow, shown float64, queue bool) (float64, bool) {
	n, sameWorkers := w.inFlight(), e.workers/w.latency()
	wasRoomy := e.roomy
	e.roomy = max(shown, sameWorkers) > ample*e.capacity
	if wasRoomy && shown > leap*e.capacity || n >= e.full() && shown < e.capacity/leap {
		return shown, true
	}
	if queue || n < widePool || sameWorkers < leap*e.capacity {
		e.speedups = 0
		return 0, false
	}
	e.speedups++
	_, stdErr := w.waited.queueing()
	return sameWorkers, stdErr <= smallError || e.speedups >= speedupWindows
}
