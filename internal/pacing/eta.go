package pacing

import "time"

// JobHint is how long a client should wait before it asks again about a job that is expected to end
// after remaining, which is negative once the job is overdue.
//
// Halving the remaining time closes in on the end in few requests and forgives an estimate that is
// twice too long. The ceiling bounds the harm of a worse one. An overdue job is asked about ever less
// often, so one that is stuck at 99% does not draw two requests a second for ever.
func JobHint(remaining time.Duration) time.Duration {
	const floor = 400 * time.Millisecond
	if remaining < 0 {
		return min(max(-(remaining/4), floor), 5*time.Second)
	}
	return min(max(remaining/2, floor), 10*time.Second)
}
