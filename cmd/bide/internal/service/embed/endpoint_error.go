package embed

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/openai"
)

// maxRetryAfter is the longest wait that an endpoint can ask for.
const maxRetryAfter = time.Hour

// An endpointError is a request to an endpoint that gave no vectors. It does not unwrap, lest the endpoint's
// status pass for this server's.
type endpointError struct {
	address string
	cause   error
}

func (e *endpointError) Error() string {
	reason := e.cause.Error()
	if p := refusalIn(e); p != nil {
		reason = fmt.Sprintf("answered %d %.300q", p.Status, p.Detail)
	}
	return "the embedding endpoint " + e.address + " " + reason + e.advice()
}

func (e *endpointError) advice() string {
	switch p := refusalIn(e); {
	case errors.Is(e.cause, openai.ErrUnreachable):
		return ": check that it runs, and --embed-url"
	case errors.Is(e.cause, openai.ErrNotEmbeddings):
		return ": check that --embed-url ends in /v1"
	case p == nil:
	case p.Status == http.StatusUnauthorized, p.Status == http.StatusForbidden:
		return ": check the API key"
	case p.Status == http.StatusNotFound, p.Status == http.StatusMethodNotAllowed:
		return ": check --embed-model, and that --embed-url ends in /v1"
	}
	return ""
}

// refusalIn returns the endpoint's refusal, or nil if err is any other failure.
func refusalIn(err error) *bidehttp.Problem {
	e, ok := errors.AsType[*endpointError](err)
	if !ok {
		return nil
	}
	p, _ := errors.AsType[*bidehttp.Problem](e.cause)
	return p
}

// Permanent reports whether err is a refusal that trying again will not mend, such as a wrong key or model.
func Permanent(err error) bool {
	p := refusalIn(err)
	return p != nil && !openai.Transient(p)
}

// RetryAfter returns how long the endpoint asked to be left alone, if it did.
func RetryAfter(err error) (time.Duration, bool) {
	if p := refusalIn(err); p != nil && p.RetryAfter > 0 && openai.Transient(p) {
		return min(p.RetryAfter, maxRetryAfter), true
	}
	return 0, false
}

// refusesInput reports whether less input might have been accepted.
func refusesInput(err error) bool {
	p := refusalIn(err)
	if p == nil {
		return false
	}
	switch p.Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	case http.StatusInternalServerError: // from llama.cpp and Ollama
		return strings.Contains(p.Detail, "too large") || strings.Contains(p.Detail, "context length")
	}
	return false
}
