package bidehttp

import (
	"cmp"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"sync/atomic"
)

// A session is what the requests of one source share.
type session struct {
	origin     string
	user       *url.Userinfo // of the first URL
	jar        *cookiejar.Jar
	authorized atomic.Bool // the credentials have worked, and have not been turned down since
}

// withSession returns e with a session, which is new unless e came from another source or from Start.
func (e Endpoint) withSession() Endpoint {
	if e.session == nil {
		e.session = &session{origin: origin(e.URL)}
		e.session.jar, _ = cookiejar.New(nil) // it never fails
		if u, err := url.Parse(e.URL); err == nil {
			e.session.user = u.User
		}
	}
	return e
}

// SetCookies and Cookies make a session an [http.CookieJar] for its own origin alone.
func (s *session) SetCookies(u *url.URL, cookies []*http.Cookie) {
	if origin(u.String()) == s.origin {
		s.jar.SetCookies(u, cookies)
	}
}

func (s *session) Cookies(u *url.URL) []*http.Cookie {
	if origin(u.String()) != s.origin {
		return nil
	}
	return s.jar.Cookies(u)
}

// sign gives a request the user and password of the first URL, if it is for the same origin.
func (s *session) sign(req *http.Request) {
	if s.user != nil && origin(req.URL.String()) == s.origin {
		req.URL.User = cmp.Or(req.URL.User, s.user)
	}
}
