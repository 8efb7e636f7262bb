package bidehttp

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A passage is that of a request that is no poll, if it writes or comes from another origin.
type passage struct {
	watchedWriter
	proxy             *Proxy
	url               url.URL // as it came, whatever the backend's handler does to it
	address           string
	writes, preflight bool
}

// pass sends a request that is no poll to the backend, once.
func (p *Proxy) pass(w http.ResponseWriter, r *http.Request, backend http.Handler) {
	writes := !slices.Contains(safeMethods, r.Method)
	if !writes && r.Header["Origin"] == nil {
		backend.ServeHTTP(w, r)
		return
	}
	ps := &passage{
		proxy: p, url: *r.URL, address: peerNetwork(r), writes: writes,
		preflight: r.Method == http.MethodOptions && r.Header["Access-Control-Request-Method"] != nil,
	}
	ps.watchedWriter = watchedWriter{ResponseWriter: w, ctx: r.Context(), watcher: ps}
	if ps.preflight {
		r = withoutProtocolHeaders(r)
	}
	if writes {
		defer ps.announce()
	}
	backend.ServeHTTP(ps, r)
	ps.begin(http.StatusOK)
}

func (ps *passage) beforeHeader(int) {
	extendCORS(ps.Header(), ps.preflight)
	if ps.writes {
		ps.noteWriter() // now, since the client may act on the reply before the handler returns
	}
}

// noteWriter sees to it that the writer is next answered from a later read.
func (ps *passage) noteWriter() { ps.proxy.notes.about(ps.address).changedAt(ps.proxy.cache.mark()) }

// announce ends a write.
func (ps *passage) announce() {
	ps.noteWriter() // again, since the handler may commit after it has begun the reply
	if ps.status == 0 || ps.status >= http.StatusBadRequest {
		return
	}
	ps.proxy.changed(ps.url.Path)
	if target, err := ps.url.Parse(ps.Header().Get("Location")); err == nil && target.Path != ps.url.Path {
		ps.proxy.changed(target.Path)
	}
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
