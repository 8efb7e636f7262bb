package bidehttp

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// entityTag derives a tag from content alone, so it holds across restarts and replicas. It is weak
// because a compressing proxy would weaken it anyway.
func entityTag(content ...[]byte) string {
	hash := sha256.New()
	for _, part := range content {
		hash.Write(part)
	}
	return `W/"` + base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:15]) + `"`
}

// hasTag reports whether a GET's If-None-Match names tag. Tags cannot contain a quote, and ours
// cannot be mistaken for what lies between two tags, so a search for the quoted part is exact.
func hasTag(r *http.Request, tag string) bool {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	for _, line := range r.Header["If-None-Match"] {
		if line == "*" || strings.Contains(line, strings.TrimPrefix(tag, "W/")) {
			return true
		}
	}
	return false
}

// formatWait is the value of Prefer and of Preference-Applied, in whole seconds.
func formatWait(d time.Duration) string {
	if d > 0 {
		d = max(d, time.Second) // zero would mean no hold
	}
	return "wait=" + strconv.FormatInt(int64(d/time.Second), 10)
}

// parseWait finds the first wait preference in a header's lines. It also accepts a semicolon between
// preferences, as some clients write them.
func parseWait(lines []string) (time.Duration, bool) {
	for _, line := range lines {
		for preference := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || r == ';' }) {
			name, value, _ := strings.Cut(preference, "=")
			if strings.EqualFold(strings.TrimSpace(name), "wait") {
				return parseCount(strings.Trim(value, " \t\""), time.Second)
			}
		}
	}
	return 0, false
}
