// Package openai makes the two requests of the OpenAI API that bide needs, embeddings and streamed chat, to any
// server that speaks it.
//
// A refusal is a [*bidehttp.Problem]. No error holds a key or a password, even if the server quotes it.
package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/bide/bide/bidehttp"
)

// ErrUnreachable is wrapped by the error of a request that got no reply.
var ErrUnreachable = errors.New("cannot be reached")

// A Client calls one server. It sends the key that it was given, and nothing from the OPENAI_* variables.
type Client struct {
	base    *url.URL
	key     string
	http    *http.Client
	secrets secrets
}

// NewClient returns a client of the API at baseURL, which usually ends in /v1. Its query, such as Azure's
// api-version, goes with every request. The key may be empty.
func NewClient(baseURL, key string, client *http.Client) *Client {
	base, err := url.Parse(baseURL)
	if err != nil {
		base = new(url.URL) // every request then fails, without quoting what may hold a password
	}
	return &Client{base: base, key: key, http: client, secrets: secretsOf(base, key)}
}

// Address is the base URL without its credentials and query, fit to be shown.
func (c *Client) Address() string {
	u := *c.base
	u.User, u.RawQuery = nil, ""
	return strings.TrimRight(u.String(), "/")
}

// post sends body as JSON, and returns a reply only if it is a success.
func (c *Client) post(ctx context.Context, path string, body any) (*http.Response, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath(path).String(), bytes.NewReader(encoded))
	if err != nil {
		return nil, c.unreachable(err)
	}
	req.Header.Set("Content-Type", "application/json")
	if c.key != "" {
		req.Header.Set("Authorization", "Bearer "+c.key)
	}
	res, err := c.http.Do(req)
	if err != nil {
		return nil, c.unreachable(err)
	}
	if err := c.check(res); err != nil {
		res.Body.Close()
		return nil, err
	}
	return res, nil
}

// check returns the Problem in a reply, if any, without the advice that CheckResponse adds for a poller.
func (c *Client) check(res *http.Response) error {
	err := bidehttp.CheckResponse(res)
	p, ok := errors.AsType[*bidehttp.Problem](err)
	if !ok {
		return err
	}
	// An empty Body, unlike a nil one, still marks the Problem as another server's.
	return &bidehttp.Problem{Status: p.Status, Detail: c.secrets.mask(p.Detail), RetryAfter: p.RetryAfter, Body: []byte{}}
}

func (c *Client) unreachable(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err // the rest is the URL, query and all
	}
	return fmt.Errorf("%w (%s)", ErrUnreachable, c.secrets.mask(err.Error()))
}

// Transient reports whether a request that failed with err may succeed if it is sent again.
func Transient(err error) bool {
	p, ok := errors.AsType[*bidehttp.Problem](err)
	if !ok {
		return true
	}
	switch p.Status {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests,
		http.StatusConflict: // OpenAI's word for a lock that timed out
		return true
	}
	return p.Status/100 != 4
}
