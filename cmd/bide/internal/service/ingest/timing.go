package ingest

import "time"

// timing holds the engine's waits. Real databases cannot run on a fake clock, so tests shorten these.
type timing struct {
	backoff time.Duration // before a job's second try; it doubles with each

	slowCall time.Duration // after which the status says that it is waiting for the embedder
	stall    time.Duration // for which a document waits for its missing file

	modelGrace time.Duration // after start, for which jobs wait for a model that is still loading
	modelRetry time.Duration // before loading it again; it doubles up to 16 times that

	heartbeat time.Duration
	silence   time.Duration // after which a running job's worker is taken for dead
	sweep     time.Duration
	poll      time.Duration // for jobs whose time to be tried again has come
}

var defaultTiming = timing{
	backoff:    time.Second,
	slowCall:   5 * time.Second,
	stall:      30 * time.Minute,
	modelGrace: 20 * time.Second,
	modelRetry: 15 * time.Second,
	heartbeat:  4 * time.Second,
	silence:    20 * time.Second,
	sweep:      10 * time.Second,
	poll:       500 * time.Millisecond,
}
