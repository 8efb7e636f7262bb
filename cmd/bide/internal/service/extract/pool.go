package extract

import (
	"context"
	"slices"
	"sync"
	"time"
)

// idleLife is how long a child waits for more work. The last one of a pool waits for ever.
const idleLife = 5 * time.Second

// A pool lends idle children, and starts another when it has none.
type pool struct {
	mu   sync.Mutex
	idle []*process // the most recently used is last
}

func (p *pool) do(ctx context.Context, program string, o order) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	child, err := p.take(program)
	if err != nil {
		return Result{}, err
	}
	result, err := child.do(ctx, o)
	if child.alive() {
		p.put(child)
	}
	return result, err
}

func (p *pool) take(program string) (*process, error) {
	for {
		child := p.pop()
		if child == nil {
			return startProcess(program)
		}
		if child.alive() {
			return child, nil
		}
	}
}

func (p *pool) pop() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	child := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	child.expiry.Stop()
	return child
}

func (p *pool) put(child *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, child)
	child.expiry = time.AfterFunc(idleLife, func() {
		if p.release(child) {
			child.kill()
		}
	})
}

// release takes child out of the pool, unless it is at work or the only one.
func (p *pool) release(child *process) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.idle, child)
	if i < 0 || len(p.idle) == 1 {
		return false
	}
	p.idle = slices.Delete(p.idle, i, i+1)
	return true
}

func (p *pool) close() {
	for child := p.pop(); child != nil; child = p.pop() {
		child.kill()
	}
}
