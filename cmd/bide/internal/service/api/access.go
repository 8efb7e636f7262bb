package api

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// access decides who may call the service.
type access struct {
	token      string // empty when anyone who can connect may
	publicHost string
	writes     *http.CrossOriginProtection
}

func newAccess(token string, public *url.URL, origins []string) (*access, error) {
	a := &access{token: token, writes: http.NewCrossOriginProtection()}
	if public != nil {
		a.publicHost = public.Hostname()
		origins = append([]string{public.Scheme + "://" + public.Host}, origins...)
	}
	for _, origin := range origins {
		if err := a.writes.AddTrustedOrigin(origin); err != nil {
			return nil, fmt.Errorf("%w; write an origin as https://app.example.com", err)
		}
	}
	return a, nil
}

// checkSite refuses what a foreign web page could make a visitor's browser send.
func (a *access) checkSite(r *http.Request) error {
	// A page can point its own name at this address and so pass for the same origin. It gains
	// nothing by that where there is a token, since the cookie is not sent to its name.
	if a.token == "" && !a.knows(r.Host) {
		return problemf(http.StatusForbidden, "unknown_host",
			"This server does not answer to the name %q. Start it with --public-url or --token to use that name.",
			r.Host)
	}
	if a.writes.Check(r) != nil {
		return problemf(http.StatusForbidden, "cross_origin",
			"Pages at %q may not change anything here. Start the server with --allow-origin to let them.",
			r.Header.Get("Origin"))
	}
	return nil
}

// knows reports whether host is a name that no stranger controls.
func (a *access) knows(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	if name == "localhost" || strings.HasSuffix(name, ".localhost") || strings.EqualFold(name, a.publicHost) {
		return true
	}
	_, err := netip.ParseAddr(name)
	return err == nil
}

var errUnauthorized = problemf(http.StatusUnauthorized, "unauthorized",
	"This server needs its token. Sign in on its page, pass --token, or send \"Authorization: Bearer TOKEN\".")

// requireToken lets through requests that carry the token, or the cookie of a session.
func (s *Server) requireToken(next http.Handler) http.Handler {
	if s.access.token == "" {
		return next
	}
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		if !s.access.hasToken(r) {
			if signedIn, err := s.hasSession(r); err != nil {
				return err
			} else if !signedIn {
				w.Header().Set("WWW-Authenticate", "Bearer")
				return errUnauthorized
			}
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

func (a *access) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && a.isToken(token)
}

func (a *access) isToken(given string) bool {
	return subtle.ConstantTimeCompare([]byte(strings.TrimSpace(given)), []byte(a.token)) == 1
}
