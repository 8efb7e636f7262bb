package document

import "time"

// A Timing records how long one document took. Timings outlive their documents.
type Timing struct {
	Type          string
	Size          int64
	Pages, Chunks int
	Total         time.Duration // from upload or retry to searchable, time in the queue included
	Extracting    time.Duration // the server's time spent on reading and chunking
	Embedding     time.Duration // and on vectors; 0 if there was no model
	FinishedAt    time.Time

	// ETAError is how far off the estimate was halfway, as a share of Total. It is nil for a
	// document that was done in one step.
	ETAError *float64
}
