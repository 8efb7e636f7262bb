package bidehttp

// HeldBytes returns the size of what held polls keep.
func (p *Proxy) HeldBytes() int64 { return p.heldBytes.Load() }

// Subscribed returns how many keys have a request waiting on them.
func (j *Jobs[T]) Subscribed() int {
	j.cache.notifier.mu.Lock()
	defer j.cache.notifier.mu.Unlock()
	return len(j.cache.waiters)
}
