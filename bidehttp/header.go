package bidehttp

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"regexp"
	"slices"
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

// isOwnTag reports whether tag has the form that entityTag gives.
var isOwnTag = regexp.MustCompile(`^W/"[\w-]{20}"$`).MatchString

// hasTag reports whether a GET's If-None-Match names tag, weak or not. A backend's tag may lack its
// quotes, so only whole tags are compared.
func hasTag(r *http.Request, tag string) bool {
	if r.Method != http.MethodGet && r.Method != http.MethodHead || tag == "" {
		return false
	}
	opaque := strings.TrimPrefix(tag, "W/")
	for _, list := range r.Header["If-None-Match"] {
		if list == tag || list == "*" {
			return true
		}
		for list != "" {
			var listed string
			if listed, list = cutItem(list); strings.TrimPrefix(listed, "W/") == opaque {
				return true
			}
		}
	}
	return false
}

// cutItem cuts a header's list at its first comma that is not in quotes.
func cutItem(list string) (first, rest string) {
	quoted := false
	for i, c := range list {
		if c == '"' {
			quoted = !quoted
		} else if c == ',' && !quoted {
			return strings.TrimSpace(list[:i]), list[i+1:]
		}
	}
	return strings.TrimSpace(list), ""
}

// items returns the members of a header's list, from all of its lines.
func items(lines []string) (members []string) {
	for _, list := range lines {
		for list != "" {
			var member string
			if member, list = cutItem(list); member != "" {
				members = append(members, member)
			}
		}
	}
	return members
}

// deleteItems takes the members that match out of a header's list.
func deleteItems(h http.Header, name string, match func(member string) bool) {
	if rest := slices.DeleteFunc(items(h[name]), match); len(rest) > 0 {
		h.Set(name, strings.Join(rest, ", "))
	} else {
		h.Del(name)
	}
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
				return parseSeconds(strings.Trim(value, " \t\""))
			}
		}
	}
	return 0, false
}

// parseSeconds reads a whole number of seconds. One too large for a Duration saturates.
func parseSeconds(s string) (time.Duration, bool) {
	n, err := strconv.ParseUint(s, 10, 32)
	return time.Duration(n) * time.Second, err == nil || errors.Is(err, strconv.ErrRange)
}
