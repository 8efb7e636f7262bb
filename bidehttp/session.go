package bidehttp

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"sync"
	"sync/atomic"
)

// A session is what the requests of one source share, and what must stay out of its versions because it
// may be secret.
type session struct {
	origin     string
	user       *url.Userinfo // of the first URL
	jar        *cookiejar.Jar
	authorized atomic.Bool // the credentials have worked, and have not been turned down since
	places     sync.Map    // each Endpoint that a wait has been sent on to, by the digest of its URL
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

// A position is how far one wait has come. It travels as the Version of the readings, so that any number
// of waits can use one source.
type position struct {
	Value string `json:"v,omitempty"` // digest of the last body that gave a value
	Place string `json:"p,omitempty"` // key in the session's places; empty for the first endpoint

	// What that place has said so far.
	Tag       validator `json:"t,omitzero"`
	Answered  bool      `json:"a,omitempty"`
	Accepted  bool      `json:"c,omitempty"` // it has answered 202
	GraceEnds int64     `json:"g,omitempty"` // in Unix milliseconds; see graceForNewJob
}

// A validator is an entity tag, which means something only to the URL that gave it.
type validator struct {
	Tag string `json:"t"`
	URL string `json:"u"` // its digest
}

func (p position) version() string {
	text, _ := json.Marshal(p) // of plain fields, so it cannot fail
	return string(text)
}

// locate returns the position that a version stands for, and the endpoint to poll there. A version that
// this session does not know starts from the first endpoint.
func (s *session) locate(first Endpoint, version string) (Endpoint, position) {
	var p position
	_ = json.Unmarshal([]byte(version), &p)
	if p.Place == "" {
		return first, p
	}
	if e, ok := s.places.Load(p.Place); ok {
		return e.(Endpoint), p
	}
	return first, position{Value: p.Value}
}

// move returns the position of a wait that is sent on to e.
func (s *session) move(from position, e Endpoint) position {
	s.places.Delete(from.Place)
	to := position{Value: from.Value, Place: digest([]byte(e.URL))}
	s.places.Store(to.Place, e)
	return to
}

func digest(content []byte) string { return entityTag(content)[3:23] }
