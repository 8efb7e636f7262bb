// Package stats measures the document service: the figures to tune polling by, advice drawn from
// them, and the same figures for Prometheus.
package stats

import (
	"math"
	"slices"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A Report is the service's figures at one moment. A nil figure has no data behind it yet.
type Report struct {
	Documents  Documents  `json:"documents"`
	Processing Processing `json:"processing"`
	Polls      Polls      `json:"polls"`
	Model      string     `json:"model"` // the embedding model; empty while search is by keywords alone
	Advice     []string   `json:"advice"`
}

// Documents counts the documents of the whole service by state.
type Documents struct {
	Queued     int `json:"queued"`
	Processing int `json:"processing"`
	Processed  int `json:"processed"`
	Failed     int `json:"failed"`
	Stuck      int `json:"stuck"` // those among the queued and processing that something holds up
}

// Processing describes the latest processed documents of the whole service.
type Processing struct {
	Times
	BySize         []SizeClass `json:"by_size"`
	TimeoutRate    *float64    `json:"timeout_rate"`    // the share that took over [Timeout]
	PeakConcurrent int         `json:"peak_concurrent"` // the most that were in progress at once
	ETAError       *float64    `json:"eta_error"`       // the median, halfway, as a share of the time taken
}

// Times sums up how long some documents took from upload to searchable, in seconds.
type Times struct {
	Count int      `json:"count"`
	Mean  *float64 `json:"mean_s"`
	P95   *float64 `json:"p95_s"`
}

// A SizeClass is the times of documents of about one size.
type SizeClass struct {
	Size string `json:"size"`
	Times
}

// Polls describes the recent polls of one replica.
type Polls struct {
	Count     int      `json:"count"`
	ErrorRate *float64 `json:"error_rate"` // the share answered 429 or 5xx
	Held      int      `json:"held"`
	Hint      float64  `json:"hint_s"`
	Throttled bool     `json:"throttled"` // the hint is being stretched to fit the load
}

// Timeout is when a client that polls every 2 s, 60 times, gives up.
const Timeout = 120 * time.Second

var sizeClasses = []struct {
	name     string
	from, to int // pages
}{
	{"under 5 pages", 1, 4},
	{"5 to 50 pages", 5, 50},
	{"over 50 pages", 51, math.MaxInt},
	{"without pages", 0, 0},
}

func summarize(w Work) Processing {
	p := Processing{Times: timesOf(w.Timings), PeakConcurrent: w.Peak}
	for _, class := range sizeClasses {
		inClass := slices.DeleteFunc(slices.Clone(w.Timings), func(t document.Timing) bool {
			return t.Pages < class.from || t.Pages > class.to
		})
		p.BySize = append(p.BySize, SizeClass{class.name, timesOf(inClass)})
	}

	var late float64
	var etaErrors []float64
	for _, t := range w.Timings {
		if t.Total > Timeout {
			late++
		}
		if t.ETAError != nil {
			etaErrors = append(etaErrors, *t.ETAError)
		}
	}
	p.TimeoutRate = ratio(late, len(w.Timings))
	p.ETAError = quantile(etaErrors, 0.5)
	return p
}

func timesOf(timings []document.Timing) Times {
	var sum float64
	seconds := make([]float64, len(timings))
	for i, t := range timings {
		seconds[i] = t.Total.Seconds()
		sum += seconds[i]
	}
	return Times{Count: len(timings), Mean: ratio(sum, len(timings)), P95: quantile(seconds, 0.95)}
}

func ratio(sum float64, n int) *float64 {
	if n == 0 {
		return nil
	}
	return new(sum / float64(n))
}

// quantile is by nearest rank. It sorts values.
func quantile(values []float64, q float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	return &values[int(math.Ceil(q*float64(len(values))))-1]
}
