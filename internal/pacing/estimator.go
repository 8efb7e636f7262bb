package pacing

import (
	"math"
	"time"
)

// A capacityEstimator estimates capacity from windows. Its zero value has seen no overload.
type capacityEstimator struct {
	capacity float64 // requests a second; zero until there is a queue
	limit    float64 // the most to have in flight
	usual    float64 // a slow running mean of the latency while the crowd fits, in seconds

	queued, roomy int // windows in a row that showed a queue, and that showed ample room
}

// queueSlope is the value of sampleWindow.queueing that parts a queue from none. It is well under 1 since
// replicas that share a backend each see only their own part of its queue.
const queueSlope = 0.3

func (g *capacityEstimator) engaged() bool { return g.capacity > 0 }

// judge learns from a window. Clients normally return after interval, and are now told hint.
func (g *capacityEstimator) judge(c *sampleWindow, interval, hint time.Duration) {
	switch {
	case !g.engaged():
		g.watch(c, interval)
	case c.shed*20 > c.admitted:
		g.measure(c)
	default:
		g.probe(c, hint)
	}
	// Always leave room for a twentieth of an interval's work, so that chance bursts are served.
	g.limit = max(g.limit, 3+g.capacity*interval.Seconds()/20)
}

// watch engages the estimator once there is clearly a queue, and it is long enough to matter. One window
// is not enough: a handler that merely turns slow gives one that looks the same.
func (g *capacityEstimator) watch(c *sampleWindow, interval time.Duration) {
	if slope, stdErr := c.queueing(); slope-3*stdErr > queueSlope {
		g.queued++
	} else {
		g.queued = 0
	}
	if g.queued >= 2 && c.latency() > interval.Seconds()/40 {
		*g = capacityEstimator{capacity: c.throughput(), limit: c.inFlight()}
	}
}

// measure learns from a window in which many were shed. The handler had all the work that the limit
// allows, so its throughput is its capacity. The limit falls while it only buys a queue, and rises
// while it keeps workers idle.
func (g *capacityEstimator) measure(c *sampleWindow) {
	slope, _ := c.queueing()
	g.capacity += 0.3 * (c.throughput() - g.capacity)
	g.limit *= 1 + 0.4*clamp(queueSlope-slope, -0.5, 0.5)
	g.roomy = 0
}

// probe looks for capacity that has come back. A hint takes effect only when the client returns, so
// raising the rate until a queue shows would overshoot. Instead it asks what the window has shown to be
// possible: n requests that are served in w seconds make n/w a second. And if latency did not rise with
// n, that holds for the window's busiest moments too, which were about √n above its mean.
func (g *capacityEstimator) probe(c *sampleWindow, hint time.Duration) {
	const ample = 2.2 // times the capacity; chance and replicas can make it seem nearly this much

	slope, stdErr := c.queueing()
	room := clamp(1-(slope+min(stdErr, 1))/0.2, 0, 1)
	if c.latency() < g.usual/3 && slope < 2*queueSlope {
		room = 1 // uneven latencies blur the slope, but they cannot hide such a fall
	}
	// Hints take this share of their effect during one window.
	effect := min(float64(c.ended-c.began)/float64(hint), 1)
	g.usual += (c.latency() - g.usual) * effect / 2

	n := c.inFlight()
	shown := n / c.latency() * (1 + room*(0.3+1.3/math.Sqrt(n)))

	if shown > ample*g.capacity {
		g.roomy++
	} else {
		g.roomy = 0
	}
	if g.roomy >= 2 {
		g.capacity = shown
		return
	}
	// Close about half of the gap, at most, before the result can be seen.
	if gap := min(shown, ample*g.capacity) - 1.1*g.capacity; gap > 0 {
		g.capacity += gap * (0.05 + 0.5*room) * effect
	}
}

func clamp(x, low, high float64) float64 { return min(max(x, low), high) }
