package sim

import (
	"math"
	"time"
)

// A histogram keeps any number of durations, to within 1%.
type histogram struct {
	count   int
	buckets [26 * bucketsPerE]int // of the logarithm of microseconds; the last is past a day
}

const bucketsPerE = 100

func (h *histogram) add(d time.Duration) {
	bucket := math.Round(bucketsPerE * math.Log(float64(max(d.Microseconds(), 1))))
	h.buckets[min(int(bucket), len(h.buckets)-1)]++
	h.count++
}

// p99 is in seconds.
func (h *histogram) p99() float64 {
	longer := 0
	for i := len(h.buckets) - 1; i >= 0; i-- {
		if longer += h.buckets[i]; longer > h.count/100 {
			return math.Exp(float64(i)/bucketsPerE) / 1e6
		}
	}
	return 0
}
