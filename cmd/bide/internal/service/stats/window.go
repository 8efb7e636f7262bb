package stats

import (
	"sync"
	"time"
)

const windowMinutes = 15

// A window counts the polls of the last few minutes, so that old trouble does not colour the advice.
type window struct {
	mu      sync.Mutex
	minutes [windowMinutes]tally
}

type tally struct {
	minute        int64
	polls, errors int
}

func (w *window) add(now time.Time, failed bool) {
	minute := now.Unix() / 60
	w.mu.Lock()
	defer w.mu.Unlock()
	t := &w.minutes[minute%windowMinutes]
	if t.minute != minute {
		*t = tally{minute: minute}
	}
	t.polls++
	if failed {
		t.errors++
	}
}

func (w *window) sum(now time.Time) (polls, errors int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range w.minutes {
		if now.Unix()/60-t.minute < windowMinutes {
			polls += t.polls
			errors += t.errors
		}
	}
	return polls, errors
}
