package embed

import (
	"context"
	"slices"
	"sync"
)

// A pool runs the tasks of concurrent calls on a limited number of goroutines. Calls take turns, a task each, so
// a small one never waits for the whole of a large one.
//
// A worker goes from one task to the next without blocking. Handing a semaphore from goroutine to goroutine would
// be simpler, but moves the work between threads, and on a busy machine two of those often land on one core.
type pool struct {
	cores int

	mu      sync.Mutex
	workers int
	turns   []*call // those with tasks not yet begun
}

type call struct {
	task       func(i int)
	next, size int
	unfinished sync.WaitGroup
}

// run calls task for each number below n, in order, and waits for them. After an error, or once ctx has ended,
// it begins no more.
func (p *pool) run(ctx context.Context, n int, task func(i int) error) error {
	if n == 0 {
		return nil
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c := &call{size: n, task: func(i int) {
		if ctx.Err() != nil {
			return
		}
		if err := task(i); err != nil {
			fail(err)
		}
	}}
	c.unfinished.Add(n)

	p.mu.Lock()
	p.turns = append(p.turns, c)
	for range min(n, p.cores-p.workers) {
		p.workers++
		go p.work()
	}
	p.mu.Unlock()

	c.unfinished.Wait()
	return context.Cause(ctx)
}

// share tells a task how many cores it may use: more than one when there are too few tasks to go round.
func (p *pool) share() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cores / p.workers
}

func (p *pool) work() {
	for c, i := p.take(); c != nil; c, i = p.take() {
		c.task(i)
		c.unfinished.Done()
	}
}

// take returns the next task or, if there is none, retires the worker.
func (p *pool) take() (*call, int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.turns) == 0 {
		p.workers--
		return nil, 0
	}
	c := p.turns[0]
	p.turns = slices.Delete(p.turns, 0, 1)
	if c.next++; c.next < c.size {
		p.turns = append(p.turns, c)
	}
	return c, c.next - 1
}
