// Package remote is the commands' client of a running document service.
package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// RestartErrors lets work that has begun outlast two minutes or so of a server's absence.
const RestartErrors = 15

// Briefly gives a server that is just starting a few seconds, and a refusal whatever it asks for.
var Briefly = bide.Policy{
	Pace:           bide.Pace{Interval: 250 * time.Millisecond, MaxInterval: time.Second},
	RequestTimeout: time.Minute,
}

// A Client calls one service.
type Client struct {
	URL   string // with no trailing slash
	Token string

	policy *bide.Policy // nil for Briefly
}

// Patient returns a client that waits out a restart or a full queue, and tells observe of each attempt.
func (c Client) Patient(observe func(bide.Attempt)) *Client {
	// The service itself fails a job that has stalled, so a long queue need not try our patience.
	c.policy = &bide.Policy{RequestTimeout: time.Minute, Patience: -1, MaxErrors: RestartErrors, Observe: observe}
	return &c
}

func (c *Client) retries() bide.Policy {
	if c.policy == nil {
		return Briefly
	}
	return *c.policy
}

// An InvalidError says that what was asked for is wrong, so that the user must ask differently.
type InvalidError struct {
	message string
	refusal error // the service's, if it was asked
}

func (e *InvalidError) Error() string { return e.message }
func (e *InvalidError) Unwrap() error { return e.refusal }

// Endpoint returns a path of the service as something to poll.
func (c *Client) Endpoint(path string) bidehttp.Endpoint {
	e := bidehttp.Endpoint{URL: c.URL + path, Header: http.Header{}}
	if token := strings.TrimSpace(c.Token); token != "" {
		e.Header.Set("Authorization", "Bearer "+token)
	}
	return e
}

// Call sends in and decodes the answer into out. Either may be nil. It tries again after a fault.
func (c *Client) Call(ctx context.Context, method, path string, in, out any) error {
	_, err := c.call(ctx, method, path, in, out)
	return err
}

func (c *Client) call(ctx context.Context, method, path string, in, out any) (header http.Header, err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return nil, err
		}
	}
	err = retry(ctx, c.retries(), func(ctx context.Context) error {
		req, err := c.newRequest(ctx, method, path, bytes.NewReader(body))
		if err != nil {
			return err
		}
		req.Header.Set("Content-Type", "application/json")
		header, err = exchange(req, out)
		return err
	})
	return header, c.advise(err)
}

// advise adds to an error what the user can do about it.
func (c *Client) advise(err error) error {
	p, answered := errors.AsType[*bidehttp.Problem](err)
	switch {
	case answered && p.Status == http.StatusUnauthorized:
		return fmt.Errorf("%w\nGive the service's token with --token or BIDE_TOKEN", err)
	case answered && p.Status == http.StatusUnprocessableEntity, // of the request, for there is no job
		Refused(err, document.NotFound):
		return &InvalidError{Explain(p), p}
	case answered && p.Code == "" && p.Status == http.StatusNotFound: // the service gives each refusal a code
		return fmt.Errorf("%w\nIs %s the document service? Name another with --server", err, c.URL)
	case !answered && errors.Is(err, bide.ErrTooManyErrors):
		return fmt.Errorf("%w\nIs 'bide serve' running at %s? Name another with --server", err, c.URL)
	default:
		return err
	}
}

// Explain returns the service's own words for a refusal, which need no status before them.
func Explain(p *bidehttp.Problem) string {
	if p.Code == "" || p.Detail == "" {
		return p.Error()
	}
	return p.Detail
}

func (c *Client) newRequest(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	e := c.Endpoint(path)
	req, err := http.NewRequestWithContext(ctx, method, e.URL, body)
	if err != nil {
		return nil, bide.Permanent(err)
	}
	req.Header = e.Header
	req.Header.Set("Prefer", "wait=0") // any job that this starts will be followed with holds
	return req, nil
}

func retry(ctx context.Context, p bide.Policy, try func(context.Context) error) error {
	_, err := bide.Poll(ctx, bide.Func(func(ctx context.Context) (struct{}, bool, error) {
		return struct{}{}, true, try(ctx)
	}), p)
	return err
}

func exchange(req *http.Request, out any) (http.Header, error) {
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	err = bidehttp.CheckResponse(res)
	if p, ok := errors.AsType[*bidehttp.Problem](err); ok && p.Status == http.StatusInsufficientStorage {
		return nil, bide.Permanent(p) // someone must make room first
	}
	if err != nil || out == nil {
		return res.Header, err
	}
	if err := json.NewDecoder(res.Body).Decode(out); err != nil {
		return nil, fmt.Errorf("%s did not answer as the document service does: %w", req.URL.Host, err)
	}
	return res.Header, nil
}
