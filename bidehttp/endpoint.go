package bidehttp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bide/bide"
)

const (
	maxBody      = 64 << 20
	maxRedirects = 10
)

// An Endpoint is something to poll.
type Endpoint struct {
	URL string

	// Header goes with every request to the origin of URL and to no other, wherever redirects and
	// Location lead. So put credentials here rather than in the Client's transport.
	Header http.Header

	// Client is nil for [http.DefaultClient]. A Timeout on it would cut holds short: use the
	// policy's RequestTimeout.
	Client *http.Client

	operation bool      // URL came from Operation-Location, so the body says when the job is done
	notBefore time.Time // from the hint of the reply that named URL
}

// with returns e with one more query parameter.
func (e Endpoint) with(name, value string) Endpoint {
	if u, err := url.Parse(e.URL); err == nil { // the first look reports a bad URL
		query := u.Query()
		query.Set(name, value)
		u.RawQuery = strings.ReplaceAll(query.Encode(), "%2C", ",")
		e.URL = u.String()
	}
	return e
}

// follow returns the endpoint that a reply names as the place to poll, if it names one.
func (e Endpoint) follow(res *http.Response) (Endpoint, bool) {
	operation := res.Header.Get("Operation-Location")
	location := cmp.Or(operation, res.Header.Get("Location"))
	target, err := res.Request.URL.Parse(location)
	if location == "" || err != nil {
		return e, false
	}
	return e.at(target.String(), operation != ""), true
}

// at returns e moved to another URL. Header stays behind if that is on another origin.
func (e Endpoint) at(target string, operation bool) Endpoint {
	if origin(target) != origin(e.URL) {
		e.Header = nil
	}
	e.URL, e.operation = target, operation
	return e
}

func origin(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return strings.ToLower(u.Scheme + "://" + u.Hostname() + ":" + port)
}

// get makes one poll.
func (e Endpoint) get(ctx context.Context, tag string, hold time.Duration) (*http.Response, []byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, e.URL, nil)
	if err != nil {
		return nil, nil, bide.Permanent(err)
	}
	if req.URL.Host == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return nil, nil, bide.Permanent(fmt.Errorf("%q is not an http or https URL", e.URL))
	}
	for name, values := range e.Header {
		for _, value := range values {
			req.Header.Add(name, value)
		}
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	if tag != "" {
		req.Header.Set("If-None-Match", tag)
	}
	if hold >= 0 {
		req.Header.Add("Prefer", formatWait(hold))
	}
	return e.send(req)
}

// send returns the reply, checked and with its body read.
func (e Endpoint) send(req *http.Request) (*http.Response, []byte, error) {
	client := *cmp.Or(e.Client, http.DefaultClient)
	check := client.CheckRedirect
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		// net/http drops only the headers that it knows, and not for another port or a subdomain.
		if origin(next.URL.String()) != origin(e.URL) {
			for name := range e.Header {
				next.Header.Del(name)
			}
		}
		if check != nil {
			return check(next, via)
		}
		if len(via) >= maxRedirects {
			return bide.Permanent(fmt.Errorf("stopped after %d redirects", maxRedirects))
		}
		return nil
	}
	res, err := client.Do(req)
	if err != nil {
		return nil, nil, err
	}
	defer res.Body.Close()
	if err := CheckResponse(res); err != nil {
		return res, nil, err
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, res.Body, maxBody))
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, nil, bide.Permanent(fmt.Errorf("the reply is over the limit of %d MiB", maxBody>>20))
	}
	return res, body, err
}
