package embed

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// maxRetryAfter is the longest wait that an endpoint can ask for.
const maxRetryAfter = time.Hour

// An endpointError is a request to an endpoint that gave no vectors.
type endpointError struct {
	address, reason string
	status          int // 0 unless the endpoint refused
	retryAfter      time.Duration
}

func (e *endpointError) Error() string { return "the embedding endpoint " + e.address + " " + e.reason }

// Permanent reports whether err is a refusal that trying again will not mend, such as a wrong key or model.
func Permanent(err error) bool {
	e, ok := errors.AsType[*endpointError](err)
	passing := []int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}
	return ok && e.status/100 == 4 && !slices.Contains(passing, e.status)
}

// RetryAfter returns how long the endpoint asked to be left alone, if it did.
func RetryAfter(err error) (time.Duration, bool) {
	if e, ok := errors.AsType[*endpointError](err); ok && e.retryAfter > 0 {
		return e.retryAfter, true
	}
	return 0, false
}

// refusesInput reports whether less input might have been accepted.
func refusesInput(err error) bool {
	e, ok := errors.AsType[*endpointError](err)
	if !ok {
		return false
	}
	switch e.status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	case http.StatusInternalServerError: // from llama.cpp and Ollama
		return strings.Contains(e.reason, "too large") || strings.Contains(e.reason, "context length")
	}
	return false
}

// readRefusal reads the body itself, since openai-go understands only OpenAI's own form of error.
func (e *endpointError) readRefusal(resp *http.Response) {
	body, _ := io.ReadAll(resp.Body) // openai-go has left a copy in memory
	message := string(body)
	for _, field := range gjson.GetManyBytes(body, "detail", "message", "error", "error.message") {
		if field.Type == gjson.String {
			message = field.Str
		}
	}
	e.status = resp.StatusCode
	e.reason = fmt.Sprintf("answered %d %.300q", e.status, strings.TrimSpace(message))
	switch e.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		e.reason += ": check the API key"
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		e.reason += ": check --embed-model, and that --embed-url ends in /v1"
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		e.retryAfter = parseRetryAfter(resp.Header)
	}
}

// parseRetryAfter prefers the finer header, as OpenAI's own clients do.
func parseRetryAfter(h http.Header) time.Duration {
	number := func(name string, unit time.Duration) time.Duration {
		if n, err := strconv.ParseFloat(h.Get(name), 64); err == nil && n > 0 {
			return time.Duration(min(n*float64(unit), float64(maxRetryAfter)))
		}
		return 0
	}
	if wait := cmp.Or(number("Retry-After-Ms", time.Millisecond), number("Retry-After", time.Second)); wait > 0 {
		return wait
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return min(max(time.Until(at), 0), maxRetryAfter)
	}
	return 0
}
