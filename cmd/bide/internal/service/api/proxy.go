package api

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/forwarded"
)

// unwrap returns r as its client sent it, if a trusted proxy passed it on.
func unwrap(r *http.Request, trusted forwarded.Proxies) *http.Request {
	client, ok := trusted.Client(r)
	if !ok {
		return r
	}
	original, target := *r, *r.URL
	original.URL = &target
	original.RemoteAddr = client
	original.Host = cmp.Or(firstOf(r.Header.Get("X-Forwarded-Host")), r.Host)
	if firstOf(r.Header.Get("X-Forwarded-Proto")) == "https" {
		target.Scheme = "https"
	}
	return &original
}

func firstOf(list string) string {
	first, _, _ := strings.Cut(list, ",")
	return strings.TrimSpace(first)
}

// parsePublicURL returns nil for an empty string.
func parsePublicURL(raw string) (*url.URL, error) {
	if raw == "" {
		return nil, nil
	}
	u, err := url.Parse(strings.TrimRight(raw, "/"))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" ||
		u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("public URL %q is not of the form https://docs.example.com", raw)
	}
	return u, nil
}

// baseURL is where the client of r reaches this service, with no trailing slash.
func (s *Server) baseURL(r *http.Request) string {
	if s.public != nil {
		return s.public.String()
	}
	return cmp.Or(r.URL.Scheme, "http") + "://" + r.Host
}
