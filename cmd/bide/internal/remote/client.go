// Package remote is the commands' client of a running document service.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A Client calls one service.
type Client struct {
	URL   string // with no trailing slash
	Token string
}

// An InvalidError says that what was asked for is wrong, so that the user must ask differently.
type InvalidError struct{ Message string }

func (e *InvalidError) Error() string { return e.Message }

// Briefly gives a server that is just starting a few seconds, and a refusal whatever it asks for.
var Briefly = bide.Policy{
	Pace:           bide.Pace{Interval: 250 * time.Millisecond, MaxInterval: time.Second},
	RequestTimeout: time.Minute,
}

// Endpoint returns a path of the service as something to poll.
func (c *Client) Endpoint(path string) bidehttp.Endpoint {
	e := bidehttp.Endpoint{URL: c.URL + path, Header: http.Header{}}
	if token := strings.TrimSpace(c.Token); token != "" {
		e.Header.Set("Authorization", "Bearer "+token)
	}
	return e
}

// NewRequest returns a request that carries the token.
func (c *Client) NewRequest(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	e := c.Endpoint(path)
	req, err := http.NewRequestWithContext(ctx, method, e.URL, body)
	if err != nil {
		return nil, bide.Permanent(err)
	}
	req.Header = e.Header
	req.Header.Set("Prefer", "wait=0") // any job that this starts will be followed with holds
	return req, nil
}

// Call sends in, if it is not nil, and decodes the answer into out. It tries again after a fault.
func (c *Client) Call(ctx context.Context, method, path string, in, out any) error {
	var body []byte
	if in != nil {
		var err error
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	err := Retry(ctx, Briefly, func(ctx context.Context) error {
		req, err := c.NewRequest(ctx, method, path, bytes.NewReader(body))
		if err != nil {
			return err
		}
		req.Header.Set("Content-Type", "application/json")
		return Exchange(req, out)
	})
	p, answered := errors.AsType[*bidehttp.Problem](err)
	switch {
	case answered && p.Status == http.StatusUnauthorized:
		return fmt.Errorf("%w\nGive the service's token with --token or BIDE_TOKEN", err)
	case answered && p.Status == http.StatusUnprocessableEntity: // of the request, for there is no job
		return &InvalidError{Explain(p)}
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

// Retry calls try until it succeeds, or p gives up.
func Retry(ctx context.Context, p bide.Policy, try func(context.Context) error) error {
	_, err := bide.Poll(ctx, bide.Func(func(ctx context.Context) (struct{}, bool, error) {
		return struct{}{}, true, try(ctx)
	}), p)
	return err
}

// Exchange sends a request once, and decodes its answer.
func Exchange(req *http.Request, out any) error {
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if err := bidehttp.CheckResponse(res); err != nil {
		return err
	}
	if err := json.NewDecoder(res.Body).Decode(out); err != nil {
		return fmt.Errorf("%s did not answer as the document service does: %w", req.URL.Host, err)
	}
	return nil
}

// CollectionID finds a collection by its name or id. The empty name has the empty id.
func (c *Client) CollectionID(ctx context.Context, name string) (string, error) {
	if name = strings.TrimSpace(name); name == "" {
		return "", nil
	}
	var all []document.Collection
	if err := c.Call(ctx, http.MethodGet, "/collections/", nil, &all); err != nil {
		return "", err
	}
	var names []string
	for _, collection := range slices.Backward(all) { // the oldest of a name wins, so that it always means the same
		if collection.Name == name || collection.ID == name {
			return collection.ID, nil
		}
		names = append(names, collection.Name)
	}
	return "", &InvalidError{fmt.Sprintf("no collection is named %q; there are: %s", name, strings.Join(names, ", "))}
}

// EnsureCollection is CollectionID, but creates the collection if need be.
func (c *Client) EnsureCollection(ctx context.Context, name string) (string, error) {
	name = cmp.Or(strings.TrimSpace(name), document.DefaultCollection)
	id, err := c.CollectionID(ctx, name)
	if _, unknown := errors.AsType[*InvalidError](err); !unknown {
		return id, err
	}
	var created document.Collection
	if err = c.Call(ctx, http.MethodPost, "/collections/", map[string]string{"name": name}, &created); err == nil {
		return created.ID, nil
	}
	if id, lookupErr := c.CollectionID(ctx, name); lookupErr == nil { // another client was first
		return id, nil
	}
	return "", err
}
