package jobstate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	maxDepth     = 5      // of the search for a state in an unusual place
	maxItems     = 10_000 // of a list that are searched; a result may have millions, all alike
	maxValues    = 99     // of those that are plain numbers or text, as in a vector
	maxWordBytes = 80     // longer text is a message or a result
	maxSpaces    = 2      // and so is text with more spaces than "waiting for resource"
)

// A field is a JSON value and its place in the body.
type field struct {
	path  string
	name  string // its key in lower case, without punctuation or fillers
	value any

	unparsed bool // it is a whole body that is not JSON
}

// parse returns the body as a field. What is not JSON is a string.
func parse(body []byte) field {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	root := field{path: "."}
	if json.Unmarshal(body, &root.value) != nil {
		root.value, root.unparsed = string(body), true
	}
	return root
}

func (f field) member(key string) field {
	object, _ := f.value.(map[string]any)
	return field{path: strings.TrimSuffix(f.path, ".") + "." + key, name: strings.Join(split(key), ""), value: object[key]}
}

// members returns an object's fields in the order of their keys, or an array's first items.
func (f field) members() (members []field) {
	object, _ := f.value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		members = append(members, f.member(key))
	}
	items, _ := f.value.([]any)
	for i, item := range items[:min(len(items), maxItems)] {
		if i < maxValues || hasMembers(item) {
			members = append(members, field{path: fmt.Sprintf("%s[%d]", f.path, i), value: item})
		}
	}
	return members
}

// descendants yields all that lies within f, down to a depth.
func (f field) descendants(depth int) iter.Seq[field] {
	return func(yield func(field) bool) {
		if depth == 0 {
			return
		}
		for _, child := range f.members() {
			if !yield(child) {
				return
			}
			for descendant := range child.descendants(depth - 1) {
				if !yield(descendant) {
					return
				}
			}
		}
	}
}

func (f field) text() string {
	if text, ok := f.value.(string); ok || f.path == "" {
		return text
	}
	text, _ := json.Marshal(f.value) // it came from JSON
	return string(text)
}

// quoted returns the start of the value, for a message.
func (f field) quoted() string {
	if text, ok := f.value.(string); ok {
		return fmt.Sprintf("%.200q", text)
	}
	return fmt.Sprintf("%.200s", f.text())
}

func (f field) isWord() bool {
	text, _ := f.value.(string)
	return len(text) <= maxWordBytes && strings.Count(text, " ") <= maxSpaces && wordPart.MatchString(text)
}

// soundsUnwell reports whether f is short text that speaks of work that goes on or has failed.
func (f field) soundsUnwell() bool {
	text, _ := f.value.(string)
	return len(text) <= maxWordBytes && (isBusy(text) || classOfWord(text) == failure)
}

// isFailure reports whether f says that the object which holds it has failed.
func (f field) isFailure() bool {
	_, isText := f.value.(string) // which is an outcome
	return errorNames.has(f.name) && !isEmpty(f.value) ||
		failureWords.has(f.name) && f.value == true ||
		successWords.has(f.name) && f.value == false ||
		exitCodeNames.has(f.name) && !isText && !isEmpty(f.value)
}

// tellsOfFailure is isFailure, and also true of a state or an outcome that is a failure.
func (f field) tellsOfFailure() bool {
	text, _ := f.value.(string)
	isVerdict := endsLikeState(f.name) || outcomeNames.has(f.name) ||
		resultNames.has(f.name) && !strings.ContainsAny(text, "./") // not a file, such as errors.csv
	return f.isFailure() || isVerdict && f.isWord() && classOfWord(text) == failure
}

func (f field) isBusyOrFailed() bool {
	return f.isUnfinishedProgress() || endsLikeState(f.name) && f.isWord() && f.soundsUnwell()
}

func (f field) isTrouble() bool { return troubleName.MatchString(f.name) && !isEmpty(f.value) }

func (f field) isUnfinishedProgress() bool { return f.name == "progress" && f.value != 100.0 }

func hasMembers(value any) bool {
	_, isObject := value.(map[string]any)
	_, isArray := value.([]any)
	return isObject || isArray
}

func isEmptyObject(value any) bool {
	object, ok := value.(map[string]any)
	return ok && len(object) == 0
}

// isEmpty reports whether an error field holds no error. A fraction is a margin of error.
func isEmpty(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		return isEmpty(slices.Collect(maps.Values(v)))
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !isEmpty(item) })
	case float64:
		return math.Abs(v) < 1
	case string:
		n, err := strconv.ParseFloat(v, 64)
		return v == "" || err == nil && isEmpty(n)
	default:
		return v == nil || v == false
	}
}

// progressOf returns the first percentage in an object or what it wraps, from 0 to 1, or else -1.
func progressOf(object field) float64 {
	fields := object.members()
	for _, f := range fields {
		if !percentName.MatchString(f.name) {
			continue
		}
		switch n, err := strconv.ParseFloat(strings.TrimSuffix(f.text(), "%"), 64); {
		case err == nil && f.name == "progress" && 0 < n && n < 1:
			return n // more likely a share than under one percent
		case f.name == "progress" && f.value == n && mayBeCount(n, fields):
			continue
		case err == nil && 0 <= n && n <= 100:
			return n / 100
		}
	}
	for _, f := range fields {
		if wrappers.has(f.name) || f.name == "progress" || len(fields) == 1 {
			if progress := progressOf(f); progress >= 0 {
				return progress
			}
		}
	}
	return -1
}

// mayBeCount reports whether progress may run up to a total among these fields, for want of another count that does.
func mayBeCount(progress float64, fields []field) (may bool) {
	for _, f := range fields {
		n, isNumber := f.value.(float64)
		if isNumber && countNames.has(f.name) && n != progress {
			return false
		}
		may = may || isNumber && f.name == "total" && n != 100 && n >= progress
	}
	return may
}
