package bidehttp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	"github.com/bide/bide"
)

const (
	maxBody      = 64 << 20
	maxBodyTime  = 10 * time.Minute // lets maxBody through at 1 Mbit/s
	maxRedirects = 10
)

// poll makes one request for the state of e.
func (e Endpoint) poll(ctx context.Context, q bide.Query, tag validator) (*answer, error) {
	req, err := http.NewRequestWithContext(ctx, e.Method, e.URL, bytes.NewReader(e.Body))
	if err != nil {
		return nil, bide.Permanent(masked(err))
	}
	if req.URL.Host == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return nil, bide.Permanent(fmt.Errorf("%q is not an http or https URL", maskURL(e.URL)))
	}
	for name, values := range e.Header {
		for _, value := range values {
			req.Header.Add(name, value)
		}
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	if deadline, ok := ctx.Deadline(); ok && q.Hold < time.Second && time.Until(deadline) < 2*time.Second {
		q.Hold = min(q.Hold, 0) // rounded up to a whole second, it could outlast the wait
	}
	if q.Hold >= 0 {
		req.Header.Add("Prefer", formatWait(q.Hold))
	}
	return e.send(req, tag, q.KeepAlive)
}

// send makes a request that it may alter, and follows its redirects. It calls arriving whenever more of
// the body has come.
func (e Endpoint) send(req *http.Request, tag validator, arriving func()) (*answer, error) {
	if req.Header.Get("Accept") == "" {
		req.Header.Set("Accept", "*/*") // the same as none, but some servers insist
	}
	req.Header.Del("Accept-Encoding") // net/http unpacks a body only if it has chosen the encodings
	e.session.sign(req)
	tag.setOn(req)

	var conn atomic.Pointer[net.Conn]
	trace := &httptrace.ClientTrace{
		GetConn: func(string) { conn.Store(nil) }, // that of a redirect has gone back to the pool
		GotConn: func(got httptrace.GotConnInfo) { conn.Store(&got.Conn) },
	}
	res, err := e.client(tag).Do(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
	if err != nil {
		// HTTP/2 would go on using a connection that has died in silence.
		if c := conn.Load(); c != nil && errors.Is(context.Cause(req.Context()), os.ErrDeadlineExceeded) {
			(*c).Close()
		}
		return nil, masked(err)
	}
	defer res.Body.Close()
	if !isDelayedRedirect(res) {
		if err := CheckResponse(res); err != nil {
			return nil, err
		}
	}
	if isStream(res.Header) {
		return nil, bide.Permanent(errors.New("the reply is an event stream, which never ends; poll a URL that answers once"))
	}
	body, err := readBody(res.Body, arriving)
	if err != nil {
		return nil, err
	}
	redirected := res.Request.Response != nil
	a := &answer{res.StatusCode, res.Header, res.Request.URL, body, redirected && res.Request.Method == http.MethodGet}
	if redirected && isSignInPage(a) {
		return nil, bide.Permanent(fmt.Errorf("redirected to the sign-in page %s", maskURL(a.url.String())))
	}
	return a, nil
}

// client returns e's client, made to keep cookies and to carry no more across a redirect than is due.
func (e Endpoint) client(tag validator) *http.Client {
	client := *cmp.Or(e.Client, http.DefaultClient)
	if client.Jar == nil {
		client.Jar = e.session
	}
	check := client.CheckRedirect
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if isDelayedRedirect(next.Response) {
			return http.ErrUseLastResponse
		}
		// net/http drops only the headers that it knows, and not for another port or a subdomain.
		if origin(next.URL.String()) != origin(e.URL) {
			next.Header.Del("Referer") // it has the query, and any token in that
			for name := range e.Header {
				next.Header.Del(name)
			}
		}
		next.Header.Del("If-None-Match")
		e.session.sign(next)
		tag.setOn(next)
		if check != nil {
			return check(next, via)
		}
		if len(via) >= maxRedirects {
			return bide.Permanent(fmt.Errorf("stopped after %d redirects", maxRedirects))
		}
		return nil
	}
	return &client
}

// setOn makes req conditional if it is a GET of the URL that gave the tag.
func (v validator) setOn(req *http.Request) {
	if v.Tag != "" && req.Method == http.MethodGet && v.URL == digest([]byte(req.URL.String())) {
		req.Header.Set("If-None-Match", v.Tag)
	}
}

// isDelayedRedirect reports whether res is a redirect that is to be followed after its Retry-After.
func isDelayedRedirect(res *http.Response) bool {
	return res.StatusCode/100 == 3 && res.StatusCode != http.StatusNotModified &&
		res.Header.Get("Location") != "" && retryAfter(res.Header) > 0
}

func readBody(body io.ReadCloser, arriving func()) ([]byte, error) {
	all, err := io.ReadAll(&arrival{http.MaxBytesReader(nil, body, maxBody), time.Now(), arriving})
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, bide.Permanent(fmt.Errorf("the reply is over the limit of %d MiB", maxBody>>20))
	}
	return all, err
}

// An arrival reports the progress of a body.
type arrival struct {
	body     io.Reader
	start    time.Time
	arriving func()
}

func (a *arrival) Read(p []byte) (int, error) {
	if time.Since(a.start) > maxBodyTime {
		return 0, bide.Permanent(fmt.Errorf("the reply has been arriving for %v; it may be an endless stream", maxBodyTime))
	}
	a.arriving()
	return a.body.Read(p)
}

// masked hides the secrets in the URL that an error of net/http quotes.
func masked(err error) error {
	var e *url.Error
	if errors.As(err, &e) {
		e.URL = maskURL(e.URL)
	}
	return err
}
