package sim

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// DocumentDurations is how long a typical mix of documents takes to process.
const DocumentDurations = "10s-30s:45,30s-90s:45,90s-120s:5,120s-180s:5"

const maxJobDuration = 24 * time.Hour

// Durations is a mix of how long jobs take.
type Durations []band

// Durations are spread evenly within a band.
type band struct {
	low, high time.Duration
	weight    float64
}

// ParseDurations reads a list such as "5s,10s-1m:3", in which each entry is a duration or a range, with
// an optional weight.
func ParseDurations(s string) (Durations, error) {
	var d Durations
	for entry := range strings.SplitSeq(s, ",") {
		b, ok := parseBand(strings.ReplaceAll(entry, " ", ""))
		if !ok {
			return nil, fmt.Errorf(
				"cannot read the job durations %q: give a duration (45s) or a rising range (10s-2m) of up "+
					"to 24h, and optionally a positive weight (10s-2m:3)", entry)
		}
		d = append(d, b)
	}
	return d, nil
}

func parseBand(s string) (b band, ok bool) {
	span, weight, weighted := strings.Cut(s, ":")
	low, high, ranged := strings.Cut(span, "-")
	if !weighted {
		weight = "1"
	}
	if !ranged {
		high = low
	}
	var errs [3]error
	b.low, errs[0] = time.ParseDuration(low)
	b.high, errs[1] = time.ParseDuration(high)
	b.weight, errs[2] = strconv.ParseFloat(strings.TrimSuffix(weight, "%"), 64)
	return b, errs == [3]error{} && b.low <= b.high && b.high <= maxJobDuration && within(b.weight, 1e-9, 1e9)
}

// String is in the form that ParseDurations reads.
func (d Durations) String() string {
	entries := make([]string, len(d))
	for i, b := range d {
		entries[i] = fmt.Sprintf("%v-%v:%g", b.low, b.high, b.weight)
	}
	return strings.Join(entries, ",")
}

// Draw returns one job's duration.
func (d Durations) Draw(r *rand.Rand) time.Duration {
	var chosen band
	var total float64
	for _, b := range d {
		if total += b.weight; r.Float64()*total <= b.weight {
			chosen = b
		}
	}
	return chosen.low + time.Duration(r.Int64N(int64(chosen.high-chosen.low)+1))
}
