package sim

import (
	"time"

	"github.com/bide/bide"
)

const none = -1 // in a bide.Policy

// A Strategy is how a crowd and its server behave.
type Strategy struct {
	Name, About string
	Policy      bide.Policy
	Paced       bool // the server runs a pacer
}

// Fixed waits one interval after each reply, whatever happens.
func Fixed(interval time.Duration) Strategy {
	return Strategy{
		Name: "fixed", About: "a fixed timer",
		Policy: bide.Policy{
			Pace:   bide.Pace{Interval: interval, MaxInterval: none},
			Jitter: none, Hold: none, RequestTimeout: interval,
		},
	}
}

// Doubling is the usual advice for a busy site: back off when a reply is slow, and stay there.
func Doubling(interval time.Duration) Strategy {
	s := Backoff(interval)
	s.Name, s.About = "doubling", "doubles when slow, for good"
	s.Policy.Pace.NoRecover, s.Policy.Jitter = true, none
	return s
}

// Backoff is [bide.Crowd], scaled to the interval, against a server that does not help.
func Backoff(interval time.Duration) Strategy {
	return Strategy{
		Name: "crowd", About: "bide's client alone",
		Policy: bide.Policy{
			Pace: bide.Pace{Interval: interval, MaxInterval: 3 * interval, Slow: interval / 10},
			Hold: none, RequestTimeout: interval,
		},
	}
}

// Paced is bide's default watcher, unheld, against a server with a pacer.
func Paced(interval time.Duration) Strategy {
	return Strategy{
		Name: "paced", About: "bide's client and pacer",
		Policy: bide.Policy{Hold: none, RequestTimeout: interval}, Paced: true,
	}
}
