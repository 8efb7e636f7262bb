package bidehttp

import (
	"net/http"
	"slices"
)

// The protocol's headers that a browser would hide from a script, and those that it sends only if a
// preflight allows them.
const (
	replyHeaders   = "ETag, Retry-After, Retry-After-Ms, Preference-Applied, Location, Date, Bide-Result"
	requestHeaders = "If-None-Match, Prefer"
)

// AllowOrigins lets pages from the named origins, such as "https://example.com", use next with
// their credentials and see the protocol's headers. Put it outside a [Pacer] and a [Limiter]: a
// browser takes a refusal without these headers for a network fault, and never sees its hint.
func AllowOrigins(next http.Handler, origins ...string) http.Handler {
	if len(origins) == 0 {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Add("Vary", "Origin")
		origin := r.Header.Get("Origin")
		if origin == "" || !slices.Contains(origins, origin) {
			next.ServeHTTP(w, r)
			return
		}
		h.Set("Access-Control-Allow-Origin", origin)
		h.Set("Access-Control-Allow-Credentials", "true")
		method := r.Header.Get("Access-Control-Request-Method")
		if r.Method != http.MethodOptions || method == "" {
			h.Set("Access-Control-Expose-Headers", replyHeaders+", Content-Disposition")
			next.ServeHTTP(w, r)
			return
		}
		h.Set("Access-Control-Allow-Methods", method)
		// A cached preflight must also cover the headers that only later polls send.
		headers := "Authorization, Content-Type, " + requestHeaders
		if asked := r.Header.Get("Access-Control-Request-Headers"); asked != "" {
			headers += ", " + asked
		}
		h.Set("Access-Control-Allow-Headers", headers)
		h.Set("Access-Control-Max-Age", "7200") // the most that Chromium keeps
		w.WriteHeader(http.StatusNoContent)
	})
}
