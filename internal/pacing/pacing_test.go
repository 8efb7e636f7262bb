package pacing

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// How the Controller fares against crowds is tested in internal/sim.

const ms = time.Millisecond

func newController(maxRate float64) *Controller {
	return New(time.Second, maxRate, rand.New(rand.NewPCG(1, 1)))
}

// warmUp serves quick requests for a second, and returns the time.
func warmUp(c *Controller) (now time.Duration) {
	for ; now < time.Second; now += ms {
		ticket, _ := c.Admit(now)
		c.Done(now+ms, ticket, true)
	}
	return now
}

func admitted(c *Controller, now time.Duration, requests int) (tickets []Ticket) {
	for range requests {
		if ticket, ok := c.Admit(now); ok {
			tickets = append(tickets, ticket)
		}
	}
	return tickets
}

func TestJobHint(t *testing.T) {
	for remaining, want := range map[time.Duration]time.Duration{
		time.Hour: 10 * time.Second, 6 * time.Second: 3 * time.Second, 0: 400 * ms,
		-time.Second: 400 * ms, -8 * time.Second: 2 * time.Second, -1 << 63: 5 * time.Second,
	} {
		if got := JobHint(remaining); got != want {
			t.Errorf("JobHint(%v) = %v, want %v", remaining, got, want)
		}
	}
}

func TestSlotsKeepToMaxRateWhateverThePace(t *testing.T) {
	c := newController(100)
	c.Book(0, time.Hour) // must not push the others back
	var last time.Duration
	for range 999 {
		last = c.Book(0, 0)
	}
	if c.Delay(0) != 10*time.Second || last < 8*time.Second || last > 12*time.Second {
		t.Errorf("1000 slots at 100 a second: delay %v and last hint %v, want about 10s", c.Delay(0), last)
	}
	for range 100_000 {
		c.Book(0, 0)
	}
	if got := c.Delay(0); got != maxDelay*time.Second {
		t.Errorf("the delay grew to %v", got)
	}
}

func TestRequestsThatNeverEndDoNotShutTheDoor(t *testing.T) {
	c := newController(0)
	now := warmUp(c)
	admitted(c, now, 100)
	if got := len(admitted(c, now+1100*ms, 100)); got != 1 {
		t.Fatalf("a hung handler was given %d requests, want one as a probe", got)
	}
	refused := 0
	for now += 2 * time.Second; now < 10*time.Second; now += ms {
		if ticket, ok := c.Admit(now); ok {
			c.Done(now, ticket, true)
		} else if now > 5*time.Second {
			refused++
		}
	}
	if refused > 0 {
		t.Errorf("%d requests were refused long after the handler was back", refused)
	}
}

func TestABurstAfterAFailureAndASilenceIsServed(t *testing.T) {
	c := newController(0)
	now := warmUp(c)
	c.Done(now, admitted(c, now, 1)[0], false)
	if got := len(admitted(c, time.Hour, 100)); got != 100 {
		t.Errorf("%d of 100 were admitted", got)
	}
}

func TestAHandlerThatComesBackGetsTheParkedInOrderAndByDegrees(t *testing.T) {
	c := newController(0)
	now := warmUp(c)
	hung := admitted(c, now, 20)
	now += 2 * time.Second
	hung = append(hung, admitted(c, now, 1)...)
	var woken []int
	for i := range 100 {
		c.Park(time.Minute, func(Ticket) { woken = append(woken, i) })
	}
	for _, ticket := range hung[:10] {
		c.Done(now, ticket, true)
	}
	if len(woken) == 0 || len(woken) > 20 || !slices.IsSorted(woken) || woken[0] != 0 {
		t.Errorf("10 answers woke %v, want the first, and 20 at most", woken)
	}
}

func TestInvariantsHoldUnderAnyTraffic(t *testing.T) {
	overloads := 0
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		c := newController(0)
		var now time.Duration
		var tickets []Ticket
		var waiters []*Waiter
		parked := 0
		serve := func(t Ticket) { tickets, parked = append(tickets, t), parked-1 }
		for range 20 { // phases, each with its own tempo and balance
			tempo, arriving := []time.Duration{0, 1, ms / 10, 3 * ms, time.Second}[r.IntN(5)], r.Float64()
			for range 500 {
				now += scale(tempo, r.ExpFloat64())
				switch {
				case len(waiters) > 0 && r.IntN(5) == 0:
					if c.Unpark(waiters[0]) {
						parked--
					}
					waiters = waiters[1:]
				case len(tickets) > 0 && r.Float64() > arriving:
					c.Done(now, tickets[0], r.IntN(10) > 0)
					tickets = tickets[1:]
				default:
					if ticket, ok := c.Admit(now); ok {
						tickets = append(tickets, ticket)
					} else if w, ok := c.Park(time.Second, serve); ok {
						waiters, parked = append(waiters, w), parked+1
					}
				}
				hint, capacity := c.Book(now, time.Second), c.Capacity(now)
				if hint < time.Second || hint > 34*time.Second || !(capacity >= 0) || math.IsInf(capacity, 1) ||
					c.InFlight() != len(tickets) || c.Parked() != parked || parked > 0 && len(tickets) == 0 {
					t.Fatalf("seed %d: hint %v, capacity %v, %d in flight of %d, %d parked of %d",
						seed, hint, capacity, c.InFlight(), len(tickets), c.Parked(), parked)
				}
				if capacity > 0 {
					overloads++
				}
			}
		}
	}
	if overloads == 0 {
		t.Error("the traffic never overloaded the handler")
	}
}
