package main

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

	"github.com/spf13/cobra"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A remote is a running document service, as the flags of its client commands describe it.
type remote struct {
	server, token string
	json          bool
}

// briefly gives a server that is just starting a few seconds, and a refusal whatever it asks for.
var briefly = bide.Policy{
	Pace:           bide.Pace{Interval: 250 * time.Millisecond, MaxInterval: time.Second},
	RequestTimeout: time.Minute,
}

func addRemoteFlags(cmd *cobra.Command) *remote {
	r := &remote{}
	cmd.Flags().StringVar(&r.server, "server", "http://127.0.0.1:8000", "`URL` of the document service")
	cmd.Flags().StringVar(&r.token, "token", "", "the service's token, if it has one")
	cmd.Flags().BoolVar(&r.json, "json", false, "print one JSON value a line")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !strings.Contains(r.server, "://") { // as --addr is written
			r.server = "http://" + r.server
		}
		r.server = strings.TrimRight(r.server, "/")
		return checkURL(r.server)
	}
	return r
}

func (r *remote) endpoint(path string) bidehttp.Endpoint {
	e := bidehttp.Endpoint{URL: r.server + path, Header: http.Header{}}
	if token := strings.TrimSpace(r.token); token != "" {
		e.Header.Set("Authorization", "Bearer "+token)
	}
	return e
}

func (r *remote) newRequest(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	e := r.endpoint(path)
	req, err := http.NewRequestWithContext(ctx, method, e.URL, body)
	if err != nil {
		return nil, bide.Permanent(err)
	}
	req.Header = e.Header
	req.Header.Set("Prefer", "wait=0") // any job that this starts will be followed with holds
	return req, nil
}

// call sends in, if it is not nil, and decodes the answer into out. It tries again after a fault.
func (r *remote) call(ctx context.Context, method, path string, in, out any) error {
	var body []byte
	if in != nil {
		var err error
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	err := retry(ctx, briefly, func(ctx context.Context) error {
		req, err := r.newRequest(ctx, method, path, bytes.NewReader(body))
		if err != nil {
			return err
		}
		req.Header.Set("Content-Type", "application/json")
		return exchange(req, out)
	})
	p, answered := errors.AsType[*bidehttp.Problem](err)
	switch {
	case answered && p.Status == http.StatusUnauthorized:
		return fmt.Errorf("%w\nGive the service's token with --token or BIDE_TOKEN", err)
	case answered && p.Status == http.StatusUnprocessableEntity: // of the request, for there is no job
		return usageError{errors.New(explain(p))}
	case answered && p.Code == "" && p.Status == http.StatusNotFound: // the service gives each refusal a code
		return fmt.Errorf("%w\nIs %s the document service? Name another with --server", err, r.server)
	case !answered && errors.Is(err, bide.ErrTooManyErrors):
		return fmt.Errorf("%w\nIs 'bide serve' running at %s? Name another with --server", err, r.server)
	default:
		return err
	}
}

// explain returns the service's own words for a refusal, which need no status before them.
func explain(p *bidehttp.Problem) string {
	if p.Code == "" || p.Detail == "" {
		return p.Error()
	}
	return p.Detail
}

func retry(ctx context.Context, p bide.Policy, try func(context.Context) error) error {
	_, err := bide.Poll(ctx, bide.Func(func(ctx context.Context) (struct{}, bool, error) {
		return struct{}{}, true, try(ctx)
	}), p)
	return err
}

func exchange(req *http.Request, out any) error {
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

// collectionID finds a collection by its name or id. The empty name has the empty id.
func (r *remote) collectionID(ctx context.Context, name string) (string, error) {
	if name = strings.TrimSpace(name); name == "" {
		return "", nil
	}
	var all []document.Collection
	if err := r.call(ctx, http.MethodGet, "/collections/", nil, &all); err != nil {
		return "", err
	}
	var names []string
	for _, c := range slices.Backward(all) { // the oldest of a name wins, so that it always means the same one
		if c.Name == name || c.ID == name {
			return c.ID, nil
		}
		names = append(names, c.Name)
	}
	return "", usagef("no collection is named %q; there are: %s", name, strings.Join(names, ", "))
}

// ensureCollection is collectionID, but creates the collection if need be.
func (r *remote) ensureCollection(ctx context.Context, name string) (string, error) {
	name = cmp.Or(strings.TrimSpace(name), document.DefaultCollection)
	id, err := r.collectionID(ctx, name)
	if _, unknown := errors.AsType[usageError](err); !unknown {
		return id, err
	}
	var created document.Collection
	if err = r.call(ctx, http.MethodPost, "/collections/", map[string]string{"name": name}, &created); err == nil {
		return created.ID, nil
	}
	if id, lookupErr := r.collectionID(ctx, name); lookupErr == nil { // another client was first
		return id, nil
	}
	return "", err
}

func indent(text string) string {
	return "   " + strings.ReplaceAll(strings.TrimSpace(printable(text)), "\n", "\n   ")
}
