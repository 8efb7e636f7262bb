package sim

import (
	"math"
	"time"
)

// A histogram keeps any number of durations, to within 1%.
type histogram struct {
	count   int
	buckets [26 * bucketsPerE]struct { // by the logarithm of microseconds; the last is past a day
		count   int
		longest time.Duration
	}
}

const bucketsPerE = 100

func (h *histogram) add(d time.Duration) {
	i := math.Round(bucketsPerE * math.Log(float64(max(d.Microseconds(), 1))))
	bucket := &h.buckets[min(int(i), len(h.buckets)-1)]
	bucket.count++
	bucket.longest = max(bucket.longest, d)
	h.count++
}

// p99 is in seconds, and nil if there are no durations.
func (h *histogram) p99() *float64 {
	longer := 0
	for i := len(h.buckets) - 1; i >= 0; i-- {
		if longer += h.buckets[i].count; longer > h.count/100 {
			p99 := h.buckets[i].longest.Seconds()
			return &p99
		}
	}
	return nil
}
