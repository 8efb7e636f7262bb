package bidehttp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/bide/bide"
)

// Get returns a source that polls e and decodes its JSON, or if T is []byte keeps the body as it
// is. The source is done when done says so, and never if done is nil.
//
// It obeys hints, returns validators, asks to be held, and follows the Location of a 202. Its
// errors are those of [CheckResponse]. A reply may be up to 64 MiB.
func Get[T any](e Endpoint, done func(T) bool) bide.Source[T] {
	return source(e, func(value T, a answer) (bool, error) { return a.decoded && done != nil && done(value), nil })
}

// Result is like [Get], for a URL that answers 202 while its job runs: the source is done at any
// other 2xx. After an Operation-Location it goes by the body's "status" instead, where a word that
// it does not know means that the job still runs.
func Result[T any](e Endpoint) bide.Source[T] {
	return source(e, func(_ T, a answer) (bool, error) {
		if !a.operation {
			return a.StatusCode != http.StatusAccepted, nil
		}
		var operation struct{ Status string }
		_ = json.Unmarshal(a.body, &operation) // no status is an unknown one
		switch strings.ToLower(operation.Status) {
		case "succeeded", "completed":
			return true, nil
		case "failed", "canceled", "cancelled":
			return false, fmt.Errorf("%w: %w", bide.ErrJobFailed, readProblem(a.Response, a.body))
		default:
			return false, nil
		}
	})
}

// Start sends a request that starts a job, once, and returns where to poll it with [Result]. The
// endpoint inherits the request's headers if it is on the same origin. Its errors are those of
// [CheckResponse]; a reply with no Location is a permanent one. To try again after a refusal, call
// Start from a source.
func Start(c *http.Client, req *http.Request) (Endpoint, error) {
	e := Endpoint{URL: req.URL.String(), Header: http.Header{}, Client: c}
	for name, values := range req.Header {
		if !startOnly.MatchString(name) {
			e.Header[name] = values
		}
	}
	req = req.Clone(req.Context())
	if _, waits := parseWait(req.Header["Prefer"]); !waits {
		req.Header.Add("Prefer", formatWait(0)) // we shall ask to be held, so need no hint from the ETA
	}
	res, _, err := e.send(req) //nolint:bodyclose // send has closed it
	if err != nil {
		return Endpoint{}, err
	}
	e, ok := e.follow(res)
	if !ok {
		return Endpoint{}, bide.Permanent(errors.New("the reply has no Location to poll"))
	}
	e.notBefore = time.Now().Add(readHint(res.Header))
	return e, nil
}

// startOnly matches the headers that describe the request that starts a job, and would mislead a poll.
var startOnly = regexp.MustCompile(`(?i)^(Content-.*|If-.*|Idempotency-Key|Expect|Prefer|Range)$`)

// An answer is a successful reply.
type answer struct {
	*http.Response
	body      []byte
	decoded   bool // the body gave a value
	operation bool // it is, or points to, the status of an operation
}

func source[T any](first Endpoint, done func(T, answer) (bool, error)) bide.Source[T] {
	return func(ctx context.Context, q bide.Query) (r bide.Reading[T], err error) {
		if early := time.Until(first.notBefore); early > 0 {
			return bide.Reading[T]{Unchanged: true, After: early}, nil
		}
		e, tag := unpackVersion(first, q.Version)
		res, body, err := e.get(ctx, tag, q.Hold) //nolint:bodyclose // get has closed it
		if res == nil {
			return r, err
		}
		r.After = readHint(res.Header)
		if err != nil {
			return r, err
		}
		_, applied := parseWait(res.Header["Preference-Applied"])
		r.Held, r.Unchanged = applied && q.Hold >= 0, res.StatusCode == http.StatusNotModified
		if r.Unchanged {
			return r, nil
		}

		tag = res.Header.Get("ETag")
		running := res.StatusCode == http.StatusAccepted
		if moved, ok := e.follow(res); ok && running && moved.URL != e.URL {
			e, tag = moved, ""
		}
		r.Version = packVersion(e, tag, body)
		// What a server says of a running job need not have the shape of its result.
		err = decode(body, &r.Value)
		if err != nil && !running && len(body) > 0 {
			return r, fmt.Errorf("cannot decode the reply: %w", err)
		}
		r.Done, err = done(r.Value, answer{res, body, err == nil, e.operation})
		return r, err
	}
}

func decode(body []byte, value any) error {
	if raw, ok := value.(*[]byte); ok {
		*raw = body
		return nil
	}
	return json.Unmarshal(body, value)
}

// packVersion puts all that the next look must know into the version, so that a source holds no
// state. The digest shows a change on a server that has no tags.
func packVersion(e Endpoint, tag string, body []byte) string {
	return strings.Join([]string{tag, entityTag(body), strconv.FormatBool(e.operation), e.URL}, "\n")
}

func unpackVersion(first Endpoint, version string) (e Endpoint, tag string) {
	parts := strings.SplitN(version, "\n", 4)
	if len(parts) < 4 {
		return first, ""
	}
	return first.at(parts[3], parts[2] == "true"), parts[0]
}
