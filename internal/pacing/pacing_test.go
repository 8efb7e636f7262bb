package pacing

import (
	"math/rand/v2"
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
	if got := len(admitted(c, now+time.Second, 100)); got != 1 {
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

func TestInvariantsHoldUnderAnyTraffic(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		c := newController(0)
		var now time.Duration
		var tickets []Ticket
		for range 40 { // phases, each with its own tempo and balance
			tempo, arriving := []time.Duration{0, 1, ms / 10, 3 * ms, time.Second}[r.IntN(5)], r.Float64()
			for range 500 {
				now += scale(tempo, r.ExpFloat64())
				if len(tickets) == 0 || r.Float64() < arriving {
					tickets = append(tickets, admitted(c, now, 1)...)
				} else {
					c.Done(now, tickets[0], r.IntN(10) > 0)
					tickets = tickets[1:]
				}
				hint := c.Book(now, time.Second)
				if hint < time.Second || hint > 37*time.Second || !(c.Capacity(now) >= 0) || c.InFlight() != len(tickets) {
					t.Fatalf("seed %d: hint %v, capacity %v, %d in flight of %d",
						seed, hint, c.Capacity(now), c.InFlight(), len(tickets))
				}
			}
		}
	}
}
