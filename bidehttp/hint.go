package bidehttp

import (
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"
)

// setHint tells the client not to come back for d.
func setHint(h http.Header, d time.Duration) {
	roundUp := func(unit time.Duration) string { return strconv.FormatInt(int64((d+unit-1)/unit), 10) }
	values := []string{roundUp(time.Second), roundUp(time.Millisecond)}
	h["Retry-After"], h["Retry-After-Ms"] = values[:1:1], values[1:]
}

// hintHeaders are in order of preference.
var hintHeaders = []struct {
	name string
	unit time.Duration
}{
	{"Retry-After-Ms", time.Millisecond},
	{"X-Ms-Retry-After-Ms", time.Millisecond},
	{"Openai-Poll-After-Ms", time.Millisecond},
	{"Retry-After", time.Second},
	{"X-Poll-Interval", time.Second},
}

// readHint returns the first valid hint of a reply, or zero.
func readHint(h http.Header) time.Duration {
	for _, hint := range hintHeaders {
		value := h.Get(hint.name)
		d, _ := parseCount(value, hint.unit)
		if d == 0 && value != "" && hint.name == "Retry-After" {
			d = untilDate(value, h.Get("Date"))
		}
		if d > 0 {
			return d
		}
	}
	return 0
}

// parseCount reads a whole number of units. One too large for a Duration saturates.
func parseCount(s string, unit time.Duration) (time.Duration, bool) {
	n, err := strconv.ParseUint(s, 10, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, false
	}
	return time.Duration(min(n, uint64(math.MaxInt64/2/unit))) * unit, true
}

// untilDate measures by the server's own clock where it can, since the two may differ.
func untilDate(date, serverNow string) time.Duration {
	then, err := http.ParseTime(date)
	if err != nil {
		return 0
	}
	if now, err := http.ParseTime(serverNow); err == nil {
		return then.Sub(now)
	}
	return time.Until(then)
}
