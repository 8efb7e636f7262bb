package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// access decides who may call the service.
type access struct {
	token      string // empty when anyone who can connect may
	session    string // the cookie that stands for token
	publicHost string
	writes     *http.CrossOriginProtection
}

func newAccess(token string, public *url.URL, origins []string) (*access, error) {
	// A digest keeps the token out of browsers, and is good on every replica until the token changes.
	digest := sha256.Sum256([]byte("bide session\x00" + token))
	a := &access{token: token, session: hex.EncodeToString(digest[:]), writes: http.NewCrossOriginProtection()}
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

// requireToken lets through requests that carry the token or its cookie.
func (a *access) requireToken(next http.Handler) http.Handler {
	if a.token == "" {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !a.signedIn(r) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			errUnauthorized.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (a *access) signedIn(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") && sameSecret(strings.TrimSpace(token), a.token) {
		return true
	}
	cookie, err := r.Cookie(sessionCookie)
	return err == nil && sameSecret(cookie.Value, a.session)
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
