package bidehttp

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/bide/bide/internal/pacing"
)

const (
	defaultInterval = 2 * time.Second
	defaultMaxHold  = 25 * time.Second
	defaultMaxHeld  = 20_000

	// The bounds of Interval. Hints are in whole milliseconds, and clients obey none past a day.
	minInterval = time.Millisecond
	maxInterval = 24 * time.Hour
)

// A Pacer fits a crowd of pollers to the capacity of the handlers that it wraps.
//
// It tells each client when to come back, with Retry-After. While the handlers keep up, that is after
// Interval. When requests start to queue, the Pacer measures how many are served a second and hands
// out return times at just under that rate. A poll that does not fit is parked until there is room.
// If it would wait too long, it gets 503 and a return time (load shedding). The Pacer keeps nothing for
// each client, and a handler that is slow but not full is left alone.
//
// Too long is what the poll offered with "Prefer: wait", up to MaxHold. For any other poll it is 0.6 of
// Interval, and 6 s at most.
//
// Only GET and HEAD requests are measured, parked or refused, and they are timed until their reply
// begins, so uploads and downloads do not count as load.
//
// The zero Pacer is ready to use, and safe for concurrent use. Set its fields before the first call.
type Pacer struct {
	// Interval is how often clients should poll when there is room. The default is 2 s.
	Interval time.Duration

	// MaxRate caps the polls a second that are invited back, whatever the measured capacity. The
	// default is no cap.
	MaxRate float64

	// MaxHold caps the time that a request is held. The default, 25 s, is under the idle limits of
	// common proxies. If it is negative, no request is held.
	MaxHold time.Duration

	// MaxHeld caps the requests held at once; further ones are answered at once, with a hint. The
	// default is 20,000, which take about 500 MB. If it is negative, no request is held. As many
	// again may be parked.
	MaxHeld int

	// Observe, if set, is called after each request, on that request's goroutine.
	Observe func(Event)

	once    sync.Once
	epoch   time.Time
	drained context.Context // ended by drain
	drain   context.CancelFunc

	mu      sync.Mutex
	control *pacing.Controller
	cost    time.Duration // a running mean of the handlers' own time
	held    int
}

// An Event describes one request that passed through a [Pacer], or that a [Limiter] refused.
type Event struct {
	Request *http.Request // as the handler saw it, so a wrapped ServeMux has set its Pattern
	Status  int
	Shed    bool          // it was refused before it reached the handler
	Latency time.Duration // with the time parked, and without the time held
	Parked  time.Duration // waiting for room in the handler
	Held    time.Duration
	Hint    time.Duration // the return time that was booked for it; zero if none
}

// Load is the state of a [Pacer] at one moment.
type Load struct {
	Serving  int           // polls in the handler that are neither answered nor held
	Parked   int           // polls waiting for room in the handler
	Held     int           // requests waiting for a change
	Capacity float64       // measured, in requests a second; zero when there is no overload
	Hint     time.Duration // what a plain poll would be told now
}

// Validate reports the first setting that is unlikely to be what was meant, such as an Interval of 5,
// which is five nanoseconds. A Pacer works without it, with the nearest setting that makes sense.
func (p *Pacer) Validate() error {
	switch {
	case p.Interval != 0 && (p.Interval < minInterval || p.Interval > maxInterval):
		return fmt.Errorf("bidehttp: Pacer.Interval is %v, and must be from 1ms to 24h", p.Interval)
	case p.MaxHold > 0 && p.MaxHold < time.Second: // Prefer counts in seconds
		return fmt.Errorf("bidehttp: Pacer.MaxHold is %v, and must be at least 1s, or negative for none", p.MaxHold)
	default:
		return validateRate("Pacer.MaxRate", p.MaxRate)
	}
}

// validateRate accepts no limit, or at least one request a day.
func validateRate(field string, perSecond float64) error {
	if perSecond <= 0 || perSecond >= 1/maxInterval.Seconds() {
		return nil
	}
	return fmt.Errorf("bidehttp: %s is %v a second, and must be at least one a day, or zero for no limit",
		field, perSecond)
}

// Wrap returns next, paced. Handlers wrapped by one Pacer are taken to share one capacity. Pacers
// may be nested, as one for a whole server and one for a costly route.
func (p *Pacer) Wrap(next http.Handler) http.Handler {
	p.once.Do(p.init)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A browser reports a refused preflight as a network fault, and hides the hint.
		outer := pacedRequestOf(r)
		if r.Method == http.MethodOptions || outer.passesThrough(p) {
			next.ServeHTTP(w, r)
			return
		}
		pr := p.admit(w, r, outer)
		defer pr.end(r)
		if pr.shed {
			overloaded.ServeHTTP(pr, &pr.request)
		} else {
			next.ServeHTTP(pr, &pr.request)
		}
		pr.begin(http.StatusOK)
	})
}

var overloaded = &Problem{
	Status: http.StatusServiceUnavailable,
	Code:   "overloaded",
	Detail: "The server has more requests than it can serve. Try again after the time in Retry-After.",
}

// Drain answers every held or parked request now, with hints that spread their return, and keeps no
// more waiting. Pass it to [http.Server.RegisterOnShutdown]: Shutdown alone would wait for the holds
// to run out.
func (p *Pacer) Drain() {
	p.once.Do(p.init)
	p.drain()
}

// Load reports the present load.
func (p *Pacer) Load() Load {
	p.once.Do(p.init)
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	return Load{
		Serving:  p.control.InFlight(),
		Parked:   p.control.Parked(),
		Held:     p.held,
		Capacity: p.control.Capacity(now),
		Hint:     p.interval() + p.control.Delay(now),
	}
}

func (p *Pacer) init() {
	p.epoch = time.Now()
	p.drained, p.drain = context.WithCancel(context.Background())
	p.control = pacing.New(p.interval(), p.MaxRate, rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())))
}

func (p *Pacer) interval() time.Duration {
	return min(cmp.Or(max(p.Interval, 0), defaultInterval), maxInterval)
}

func (p *Pacer) now() time.Duration { return time.Since(p.epoch) }
