package main

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

// serviceInterval is short because an attempt is cheap, and whatever comes next is held up.
const serviceInterval = 500 * time.Millisecond

// waitForService waits for a URL to be up or gone. Errors are what it expects, so by default they
// neither slow it down nor end it.
func (w *waiter) waitForService(ctx context.Context, p bide.Policy) error {
	if w.preset == "" {
		p.Pace.MaxInterval, p.Hold = cmp.Or(p.Pace.MaxInterval, -1), cmp.Or(p.Hold, -1)
		if p.Pace.Interval == 0 && (p.Pace.MaxInterval < 0 || p.Pace.MaxInterval > serviceInterval) {
			p.Pace.Interval = serviceInterval
		}
	}
	if !w.set.Changed("max-errors") {
		p.MaxErrors = -1
	}
	probe, state := bidehttp.Get[[]byte](w.endpoint(w.url), nil), "not up yet"
	if isTCP(w.url) {
		probe = dial(w.url)
	}
	probe = afresh(probe)
	source := w.untilUp(probe)
	if w.gone {
		source, state = w.untilGone(probe), "not gone yet"
	}
	p.Observe = func(a bide.Attempt) {
		switch {
		case a.Wait == 0:
		case a.Err != nil:
			w.line.show(state+": "+a.Err.Error(), 0, 0)
		default:
			w.line.show(state+": "+w.seen.reason, 0, 0)
		}
	}
	_, err := bide.Poll(ctx, source, p)
	if errors.Is(err, bide.ErrStillRunning) {
		return exitError{exitTimedOut, strings.Replace(err.Error(), bide.ErrStillRunning.Error(), state, 1)}
	}
	return err
}

// afresh makes a probe ask for its own URL each time, wherever that has pointed. Only a redirect that had
// to wait is followed by the next attempt.
func afresh(probe bide.Source[[]byte]) bide.Source[[]byte] {
	var version string
	return func(ctx context.Context, q bide.Query) (bide.Reading[[]byte], error) {
		q.Version, version = version, ""
		r, err := probe(ctx, q)
		if err == nil && r.Unchanged {
			version = r.Version
		}
		return r, err
	}
}

func (w *waiter) untilUp(probe bide.Source[[]byte]) bide.Source[[]byte] {
	return func(ctx context.Context, q bide.Query) (bide.Reading[[]byte], error) {
		r, err := probe(ctx, q)
		switch {
		case errors.Is(err, bide.ErrPermanent), errors.Is(err, bide.ErrJobFailed):
			return r, errors.New(strings.TrimPrefix(err.Error(), bide.ErrPermanent.Error()+": "))
		case err != nil:
			return r, err
		case r.Unchanged:
			w.seen.reason = "it redirects, after a wait"
			return r, nil
		case isTCP(w.url):
			r.Done, w.seen.reason = true, "the port is open"
			return r, nil
		}
		a := w.read(ctx, r.Value, w.warn)
		reason, met := w.met(a)
		if r.Done, w.seen.reason = met, cmp.Or(reason, "it is up"); !met {
			w.seen.reason = excerpt(r.Value)
		}
		return r, w.failure(a)
	}
}

func (w *waiter) untilGone(probe bide.Source[[]byte]) bide.Source[[]byte] {
	return func(ctx context.Context, q bide.Query) (bide.Reading[[]byte], error) {
		r, err := probe(ctx, q)
		p, answered := errors.AsType[*bidehttp.Problem](err)
		switch {
		case answered && (p.Status == http.StatusNotFound || p.Status == http.StatusGone):
			w.seen.reason = "it answers " + strconv.Itoa(p.Status)
		case isRefusedConnection(err):
			w.seen.reason = "the connection is refused"
		default:
			w.seen.reason = "it still answers"
			return r, err
		}
		return bide.Reading[[]byte]{Done: true}, nil
	}
}

// isRefusedConnection is false of a refusal by a proxy, which says nothing of the server behind it.
func isRefusedConnection(err error) bool {
	const refusedOnWindows = syscall.Errno(10061)
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial" && (errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, refusedOnWindows))
}

func isTCP(rawURL string) bool { return strings.HasPrefix(strings.ToLower(rawURL), "tcp:") }

func checkTCP(rawURL string) error {
	u, err := url.Parse(rawURL)
	if err == nil {
		if port, _ := strconv.ParseUint(u.Port(), 10, 64); u.Hostname() != "" && 0 < port && port < 1<<16 {
			return nil
		}
	}
	return usagef("%q is not of the form tcp://host:port", maskURL(rawURL))
}

// dial returns a source that opens a connection and closes it.
func dial(rawURL string) bide.Source[[]byte] {
	u, _ := url.Parse(rawURL) // it has been checked
	return bide.Func(func(ctx context.Context) ([]byte, bool, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", u.Host)
		if err == nil {
			conn.Close()
		}
		return nil, false, err
	})
}
