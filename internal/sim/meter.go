package sim

import (
	"cmp"
	"math"
	"time"

	"github.com/bide/bide"
)

// A CrowdResult is how a crowd fared under one strategy.
type CrowdResult struct {
	Policy string `json:"policy"`
	About  string `json:"-"`
	Paced  bool   `json:"-"`

	// Over the crowd's Settled span. Load is arrivals as a share of capacity.
	PeakLoad      float64  `json:"peak_load"`      // in the busiest tenth of an interval
	SustainedLoad float64  `json:"sustained_load"` // in the busiest whole interval
	SettledP99    *float64 `json:"settled_p99_latency_s"`
	SettledFailed float64  `json:"settled_failed"`

	// Over its Trouble span.
	P99       *float64 `json:"p99_latency_s"` // of polls that were not refused; nil if all were
	Failed    float64  `json:"failed"`        // the share of polls that were refused or timed out
	Staleness float64  `json:"staleness_s"`   // the mean age of a client's last good answer
	Goodput   float64  `json:"goodput"`       // good answers, as a share of the capacity or, if less, of the usual load

	// WorstAge is the longest that any client went between good answers, from the start of the trouble on.
	WorstAge float64 `json:"worst_age_s"`

	// Recovery is the time from the fault's end until 95% of clients are back to normal for good: the
	// last poll was good and quick, and the interval is within 10% of the usual. It is nil if they
	// were not back by the end of the run.
	Recovery *float64 `json:"recovery_s"`

	LongestHint time.Duration `json:"-"`
	Timeline    []Moment      `json:"-"`
}

// A Moment is a tenth of an interval.
type Moment struct {
	At        float64 // seconds
	Arrivals  float64 // a second
	Capacity  float64
	Latency   float64 // the mean, as for P99
	Staleness float64
}

const ticksPerInterval = 10

// A Meter turns the polls of a crowd, simulated or real, into a CrowdResult. Staleness and recovery
// are those of the clients that follow the strategy. It is not safe for concurrent use.
type Meter struct {
	crowd                 Crowd
	strategy              Strategy
	step                  time.Duration
	slow                  time.Duration // the latency from which a poll is not normal
	clients               []clientState
	ticks                 []tick
	trouble, settled      tally
	longestHint, worstAge time.Duration
}

type clientState struct {
	lastGood time.Duration
	troubled bool
}

type tick struct {
	arrivals, admitted, good int
	latency                  float64 // summed over the admitted
	freshened                float64 // how far the clients' last good answers moved on, in all
	troubled                 int     // the change in how many clients are not polling normally
}

// NewMeter returns a Meter for one run.
func NewMeter(c Crowd, s Strategy) *Meter {
	step := c.Interval / ticksPerInterval
	const longService = 5 // times the mean; under 1% of exponential service times are longer
	return &Meter{
		crowd: c, strategy: s, step: step, slow: c.RoundTrip + longService*c.Normal.Service + step,
		clients: make([]clientState, c.Clients), ticks: make([]tick, c.End/step),
	}
}

// Record counts a poll that was sent at the given time. Each client's polls must come in order.
func (m *Meter) Record(client int, sent time.Duration, a bide.Attempt) {
	c := &m.crowd
	if int(sent/m.step) >= len(m.ticks) {
		return
	}
	refused := a.Err != nil && a.Latency < c.Timeout
	t := &m.ticks[sent/m.step]
	t.arrivals++
	if !refused {
		t.admitted++
		t.latency += a.Latency.Seconds()
	}
	if c.Trouble.has(sent) {
		m.trouble.add(a, refused)
	}
	if c.Settled.has(sent) {
		m.settled.add(a, refused)
	}
	m.longestHint = max(m.longestHint, a.After)

	ended := sent + a.Latency
	if int(ended/m.step) >= len(m.ticks) {
		return
	}
	t = &m.ticks[ended/m.step]
	if a.Err == nil {
		t.good++
	}
	if !c.Ignores(m.strategy, client) {
		m.follow(&m.clients[client], t, ended, a)
	}
}

// follow notes what a poll, which ended in tick t, meant to a client that follows the strategy.
func (m *Meter) follow(state *clientState, t *tick, ended time.Duration, a bide.Attempt) {
	c := &m.crowd
	if a.Err == nil {
		if ended > c.Trouble.From {
			m.worstAge = max(m.worstAge, ended-state.lastGood)
		}
		t.freshened += (ended - state.lastGood).Seconds()
		state.lastGood = ended
	}
	if state.troubled {
		t.troubled--
	}
	interval := cmp.Or(a.After, a.Gap) // before jitter; clients that get hints have no pace of their own
	state.troubled = a.Err != nil || a.Latency >= m.slow || interval > c.Interval+m.step
	if state.troubled {
		t.troubled++
	}
}

// Result sums up the run.
func (m *Meter) Result() CrowdResult {
	r := CrowdResult{
		Policy: m.strategy.Name, About: m.strategy.About, Paced: m.strategy.Paced,
		P99: m.trouble.latencies.p99(), Failed: m.trouble.failedShare(),
		SettledP99: m.settled.latencies.p99(), SettledFailed: m.settled.failedShare(),
		Recovery: m.recovery(), LongestHint: m.longestHint, Timeline: m.timeline(),
		Goodput: m.goodput(),
	}
	worstAge := m.worstAge
	for client, state := range m.clients { // some may be waiting still
		if !m.crowd.Ignores(m.strategy, client) {
			worstAge = max(worstAge, m.crowd.End-state.lastGood)
		}
	}
	r.WorstAge = worstAge.Seconds()
	trouble, settled := m.within(r.Timeline, m.crowd.Trouble), m.within(r.Timeline, m.crowd.Settled)
	for _, moment := range trouble {
		r.Staleness += moment.Staleness / float64(len(trouble))
	}
	r.PeakLoad, r.SustainedLoad = peakLoad(settled, 1), peakLoad(settled, ticksPerInterval)
	return r
}

func (m *Meter) goodput() float64 {
	c := &m.crowd
	usual := float64(c.Clients) / c.Interval.Seconds()
	var good, possible float64
	for i := c.Trouble.From / m.step; i < c.Trouble.To/m.step; i++ {
		good += float64(m.ticks[i].good)
		possible += min(c.PoolAt(i*m.step).Capacity(), usual) * m.step.Seconds()
	}
	if possible == 0 {
		return 0
	}
	return good / possible
}

func (m *Meter) within(timeline []Moment, s Span) []Moment {
	return timeline[s.From/m.step : s.To/m.step]
}

// followers is how many clients follow the strategy.
func (m *Meter) followers() float64 {
	n := float64(m.crowd.Clients)
	if m.strategy.Paced {
		n -= math.Ceil(m.crowd.Ignoring * n)
	}
	return max(n, 1)
}

func (m *Meter) timeline() []Moment {
	moments := make([]Moment, len(m.ticks))
	var lastGood float64 // the clients' mean
	for i, t := range m.ticks {
		at := time.Duration(i) * m.step
		lastGood += t.freshened / m.followers()
		moments[i] = Moment{
			At:        at.Seconds(),
			Arrivals:  float64(t.arrivals) / m.step.Seconds(),
			Capacity:  m.crowd.PoolAt(at).Capacity(),
			Latency:   t.latency / float64(max(t.admitted, 1)),
			Staleness: (at + m.step).Seconds() - lastGood,
		}
	}
	return moments
}

func (m *Meter) recovery() *float64 {
	troubled, lastBad := 0, -1
	for i, t := range m.ticks {
		if troubled += t.troubled; float64(troubled) > 0.05*m.followers() {
			lastBad = i
		}
	}
	if lastBad == len(m.ticks)-1 {
		return nil
	}
	// The crowd was back by the end of the tick that followed.
	seconds := max(time.Duration(lastBad+2)*m.step-m.crowd.Fault.To, 0).Seconds()
	return &seconds
}

// peakLoad is the highest load over any run of width moments.
func peakLoad(moments []Moment, width int) (peak float64) {
	for i := 0; i+width <= len(moments); i++ {
		var arrivals, capacity float64
		for _, moment := range moments[i : i+width] {
			arrivals += moment.Arrivals
			capacity += moment.Capacity
		}
		if capacity > 0 {
			peak = max(peak, arrivals/capacity)
		}
	}
	return peak
}

// A tally counts the polls of one span.
type tally struct {
	polls, failed int
	latencies     histogram
}

func (t *tally) add(a bide.Attempt, refused bool) {
	t.polls++
	if a.Err != nil {
		t.failed++
	}
	if !refused {
		t.latencies.add(a.Latency)
	}
}

func (t *tally) failedShare() float64 { return float64(t.failed) / float64(max(t.polls, 1)) }
