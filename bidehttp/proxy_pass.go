package bidehttp

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A passedRequest is one that is no poll, but writes or comes from another origin.
type passedRequest struct {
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
	pr := &passedRequest{
		proxy: p, url: *r.URL, address: peerNetwork(r), writes: writes,
		preflight: r.Method == http.MethodOptions && r.Header["Access-Control-Request-Method"] != nil,
	}
	pr.watchedWriter = watchedWriter{ResponseWriter: w, ctx: r.Context(), watcher: pr}
	if pr.preflight {
		r = withoutProtocolHeaders(r)
	}
	if writes {
		defer pr.announce()
	}
	backend.ServeHTTP(pr, r)
	pr.begin(http.StatusOK)
}

func (pr *passedRequest) beforeHeader(int) {
	extendCORS(pr.Header(), pr.preflight)
	if pr.writes {
		pr.markWriter() // now, since the client may act on the reply before the handler returns
	}
}

// markWriter sees to it that the writer is next answered from a later read.
func (pr *passedRequest) markWriter() {
	pr.proxy.buckets.of(pr.address).changedAt(pr.proxy.cache.mark())
}

// announce ends a write.
func (pr *passedRequest) announce() {
	pr.markWriter() // again, since the handler may commit after it has begun the reply
	if pr.status == 0 || pr.status >= http.StatusBadRequest {
		return
	}
	pr.proxy.changed(pr.url.Path)
	if target, err := pr.url.Parse(pr.Header().Get("Location")); err == nil && target.Path != pr.url.Path {
		pr.proxy.changed(target.Path)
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
