package bidehttp

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// proxyHeaders show that a request has come through a proxy.
var proxyHeaders = []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip"}

// resolve returns ref as the client of r can follow it. That is an absolute URL, which some pollers
// need, unless a proxy hides the scheme that the client used: then the client must resolve a path.
//
// Any client can send X-Forwarded headers, as it can any Host, and so mislead only itself.
func resolve(r *http.Request, ref string) (*url.URL, error) {
	forwarded := func(name string) string {
		first, _, _ := strings.Cut(r.Header.Get(name), ",")
		return strings.TrimSpace(first)
	}
	base := url.URL{Host: cmp.Or(forwarded("X-Forwarded-Host"), r.Host), Path: r.URL.Path, RawPath: r.URL.RawPath}
	switch scheme := strings.ToLower(forwarded("X-Forwarded-Proto")); {
	case scheme == "http" || scheme == "https":
		base.Scheme = scheme
	case r.TLS != nil:
		base.Scheme = "https"
	case slices.ContainsFunc(proxyHeaders, func(name string) bool { return r.Header[name] != nil }):
		base.Host = ""
	default:
		base.Scheme = "http"
	}
	return base.Parse(ref)
}
