package bidehttp

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	// longestHint is beyond any that a loop obeys in full, and far from overflowing.
	longestHint = 365 * 24 * time.Hour

	// From unixSeconds on, which is 2001, a number of seconds is a time and not a span. Likewise unixMillis.
	unixSeconds, unixMillis = 1e9, 1e12
)

// setHint tells the client not to come back for d.
func setHint(h http.Header, d time.Duration) {
	roundUp := func(unit time.Duration) string { return strconv.FormatInt(int64((d+unit-1)/unit), 10) }
	values := []string{roundUp(time.Second), roundUp(time.Millisecond)}
	h["Retry-After"], h["Retry-After-Ms"] = values[:1:1], values[1:]
}

// readHint returns how long a reply asks its client to stay away, or zero.
func readHint(h http.Header) time.Duration {
	if d := retryAfter(h); d > 0 {
		return d
	}
	if h.Get("Poll-Interval") == "-1" { // stop polling
		return longestHint
	}
	return max(quotaReset(h), span(h.Get("X-Poll-Interval"), time.Second), span(h.Get("Poll-Interval"), time.Millisecond))
}

// retryAfter returns the first valid one of Retry-After and its finer forms.
func retryAfter(h http.Header) time.Duration {
	for _, name := range []string{"Retry-After-Ms", "X-Ms-Retry-After-Ms", "Openai-Poll-After-Ms"} {
		if d := span(h.Get(name), time.Millisecond); d > 0 {
			return d
		}
	}
	return until(h.Get("Retry-After"), h)
}

// quotaHeaders pairs the names for what is left of a quota with those for when it is renewed.
var quotaHeaders = [][2]string{
	{"X-Ratelimit-Remaining", "X-Ratelimit-Reset-After"},
	{"X-Ratelimit-Remaining", "X-Ratelimit-Reset"},
	{"X-Rate-Limit-Remaining", "X-Rate-Limit-Reset"},
	{"Ratelimit-Remaining", "Ratelimit-Reset"},
	{"X-Ratelimit-Remaining-Requests", "X-Ratelimit-Reset-Requests"},
	{"Anthropic-Ratelimit-Requests-Remaining", "Anthropic-Ratelimit-Requests-Reset"},
}

// The drafts of the RateLimit header write `limit=10, remaining=0, reset=3` or `"a";r=0;t=3, "b";r=5;t=60`.
var spentQuota = regexp.MustCompile(`\bremaining=0\b.*\breset=([\d.]+)|\breset=([\d.]+).*\bremaining=0\b|\br=0\b[^,]*\bt=([\d.]+)|\bt=([\d.]+)[^,]*\br=0\b`)

// quotaReset returns the time until a spent quota is renewed, or zero if none is spent.
func quotaReset(h http.Header) (reset time.Duration) {
	for _, names := range quotaHeaders {
		if left := h.Get(names[0]); left != "" && strings.Trim(left, "0.") == "" {
			reset = cmp.Or(reset, until(h.Get(names[1]), h))
		}
	}
	for _, line := range h["Ratelimit"] {
		for _, match := range spentQuota.FindAllStringSubmatch(line, -1) {
			reset = max(reset, until(cmp.Or(match[1:]...), h))
		}
	}
	return reset
}

// until reads a span, such as "1.5" seconds or "6m0s", or a time: Unix, HTTP's or RFC 3339. A time is
// measured by the server's own clock where the reply has it, since the two may differ.
func until(value string, h http.Header) time.Duration {
	if value == "" {
		return 0
	}
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	var d time.Duration
	if n := number(value); n >= unixMillis {
		d = toDuration(n-float64(now.UnixMilli()), time.Millisecond)
	} else if n >= unixSeconds {
		d = toDuration(n*1000-float64(now.UnixMilli()), time.Millisecond)
	} else if n > 0 {
		d = toDuration(n, time.Second)
	} else if then, err := http.ParseTime(value); err == nil {
		d = then.Sub(now)
	} else if then, err := time.Parse(time.RFC3339, value); err == nil {
		d = then.Sub(now)
	} else {
		d, _ = time.ParseDuration(value)
	}
	return min(max(d, 0), longestHint)
}

func span(value string, unit time.Duration) time.Duration { return toDuration(number(value), unit) }

// number reads digits with an optional fraction. Anything else is zero.
func number(value string) float64 {
	if value == "" || strings.Trim(value, "0123456789.") != "" {
		return 0
	}
	n, err := strconv.ParseFloat(value, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0
	}
	return n
}

func toDuration(n float64, unit time.Duration) time.Duration {
	return time.Duration(min(max(n*float64(unit), 0), float64(longestHint)))
}
