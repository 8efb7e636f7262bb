package bidehttp

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"slices"
	"strings"
)

// pass sends a request that is no poll to the backend, once.
func (p *Proxy) pass(w http.ResponseWriter, r *http.Request, backend http.Handler) {
	writes := !slices.Contains(safeMethods, r.Method)
	if !writes && r.Header["Origin"] == nil {
		backend.ServeHTTP(w, r)
		return
	}
	preflight := r.Method == http.MethodOptions && r.Header["Access-Control-Request-Method"] != nil
	if preflight {
		r = withoutProtocolHeaders(r)
	}
	path, location, succeeded := r.URL.Path, "", false
	wrote := func() { p.notes.about(peerNetwork(r)).changedAt(p.cache.mark()) }
	watched := &watchedWriter{ResponseWriter: w, request: r.Context(), onHeader: func(status int) {
		extendCORS(w.Header(), preflight)
		if writes {
			wrote() // now, since the client may act on the reply before the handler returns
			location, succeeded = w.Header().Get("Location"), status < http.StatusBadRequest
		}
	}}
	if writes {
		defer func() {
			wrote() // and again, since the handler may commit after it has begun the reply
			if !succeeded {
				return
			}
			p.changed(path)
			if target, err := r.URL.Parse(location); err == nil && target.Path != path {
				p.changed(target.Path)
			}
		}()
	}
	backend.ServeHTTP(watched, r)
	watched.begin(http.StatusOK)
}

var safeMethods = []string{http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace}

// withoutProtocolHeaders returns a preflight that does not ask for the headers that the proxy takes
// care of. Many backends refuse a whole preflight for one header that they do not know.
func withoutProtocolHeaders(preflight *http.Request) *http.Request {
	preflight = preflight.Clone(preflight.Context())
	ours := items([]string{strings.ToLower(requestHeaders)})
	deleteItems(preflight.Header, "Access-Control-Request-Headers", func(name string) bool {
		return slices.Contains(ours, strings.ToLower(name))
	})
	return preflight
}

// extendCORS adds the protocol's headers to a reply's lists, if the backend has allowed the origin.
func extendCORS(h http.Header, preflight bool) {
	if h["Access-Control-Allow-Origin"] == nil {
		return
	}
	name, ours := "Access-Control-Expose-Headers", replyHeaders
	if preflight {
		name, ours = "Access-Control-Allow-Headers", requestHeaders
	}
	h.Set(name, strings.Join(append(items(h[name]), ours), ", "))
}

// A watchedWriter calls onHeader once, just before the reply's header is sent.
type watchedWriter struct {
	http.ResponseWriter
	request  context.Context
	onHeader func(status int)
	begun    bool
}

func (w *watchedWriter) begin(status int) {
	if !w.begun {
		w.begun = true
		w.onHeader(status)
	}
}

func (w *watchedWriter) WriteHeader(status int) {
	if status >= http.StatusOK {
		w.begin(status)
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *watchedWriter) Write(b []byte) (int, error) {
	w.begin(http.StatusOK)
	return w.ResponseWriter.Write(b)
}

func (w *watchedWriter) Flush() { _ = w.FlushError() }

func (w *watchedWriter) FlushError() error {
	w.begin(http.StatusOK)
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *watchedWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	w.begin(http.StatusSwitchingProtocols)
	return http.NewResponseController(w.ResponseWriter).Hijack()
}

func (w *watchedWriter) CloseNotify() <-chan bool { return closeNotify(w.request) }

func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// closeNotify serves [http.CloseNotifier], which is deprecated, but without which gin's streams panic.
func closeNotify(request context.Context) <-chan bool {
	gone := make(chan bool, 1)
	context.AfterFunc(request, func() { gone <- true })
	return gone
}
