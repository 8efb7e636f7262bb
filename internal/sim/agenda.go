package sim

import "time"

// A timed value is one that is due at a given time.
type timed[T any] struct {
	at    time.Duration
	value T
}

// A queue is a binary heap, earliest first. With container/heap, which boxes each value, a run takes
// several times as long.
type queue[T any] []timed[T]

func (q *queue[T]) push(at time.Duration, value T) {
	h := append(*q, timed[T]{})
	i := len(h) - 1
	for ; i > 0 && at < h[(i-1)/2].at; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = timed[T]{at, value}
	*q = h
}

func (q *queue[T]) pop() timed[T] {
	h := *q
	first, last := h[0], h[len(h)-1]
	h = h[:len(h)-1]
	*q = h
	i := 0
	for child := 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].at < h[child].at {
			child++
		}
		if last.at <= h[child].at {
			break
		}
		h[i] = h[child]
	}
	if len(h) > 0 {
		h[i] = last
	}
	return first
}

// due reports whether anything is due by now.
func (q queue[T]) due(now time.Duration) bool { return len(q) > 0 && q[0].at <= now }

// An agenda yields clients in the order of their next request. Only the present page is kept sorted,
// so that a million clients do not make a heap that misses the processor's cache at every level.
type agenda struct {
	span    time.Duration // of one page
	pages   [][]timed[int]
	turned  int // how many pages have been moved to present
	present queue[int]
	onTurn  func(page []timed[int])
}

// newAgenda returns an agenda that ignores whatever falls after end, and shows onTurn each page as it
// becomes the present one.
func newAgenda(end time.Duration, clients int, onTurn func([]timed[int])) *agenda {
	const maxPages = 1 << 16
	pages := min(clients, maxPages)
	return &agenda{span: end/time.Duration(pages) + 1, pages: make([][]timed[int], pages), onTurn: onTurn}
}

func (a *agenda) add(at time.Duration, client int) {
	switch page := int(at / a.span); {
	case page < a.turned:
		a.present.push(at, client)
	case page < len(a.pages):
		a.pages[page] = append(a.pages[page], timed[int]{at, client})
	}
}

// peek returns the time of the next request, if there is one.
func (a *agenda) peek() (time.Duration, bool) {
	for ; len(a.present) == 0; a.turned++ {
		if a.turned == len(a.pages) {
			return 0, false
		}
		a.onTurn(a.pages[a.turned])
		for _, t := range a.pages[a.turned] {
			a.present.push(t.at, t.value)
		}
		a.pages[a.turned] = nil
	}
	return a.present[0].at, true
}

// take removes the request that peek found.
func (a *agenda) take() (client int) { return a.present.pop().value }
