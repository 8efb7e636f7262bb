package bidehttp

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// An Endpoint is something to poll.
type Endpoint struct {
	URL string

	// Header goes with every request to the origin of URL and to no other, wherever redirects and
	// Location lead. So put credentials here rather than in the Client's transport.
	Header http.Header

	// Method and Body are for an API that is not polled by GET. They are sent again at every attempt, so
	// a request that starts a job belongs in [Start].
	Method string
	Body   []byte

	// Client is nil for [http.DefaultClient]. A Timeout on it would cut holds short: use the policy's
	// RequestTimeout. If it has no Jar, each source keeps the cookies of URL's origin for itself.
	Client *http.Client

	session   *session
	named     place     // as a reply named it; zero if the caller did
	notBefore time.Time // from the hint of the reply to a Start
	early     *answer   // that reply, if it had the result already
}

// with returns e with one more query parameter.
func (e Endpoint) with(name, value string) Endpoint {
	if u, err := url.Parse(e.URL); err == nil { // the first attempt reports a bad URL
		query := u.Query()
		query.Set(name, value)
		u.RawQuery = strings.ReplaceAll(query.Encode(), "%2C", ",")
		e.URL = u.String()
	}
	return e
}

// at returns e moved to another place. Header stays behind if that is on another origin.
func (e Endpoint) at(to place) Endpoint {
	next := Endpoint{URL: to.URL, Client: e.Client, session: e.session, named: to}
	if origin(to.URL) == origin(e.URL) {
		next.Header = e.Header
	}
	if to.SameMethod {
		next.Method, next.Body = e.Method, e.Body
	}
	return next
}

func origin(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return strings.ToLower(u.Scheme + "://" + u.Hostname() + ":" + port)
}

// maskURL hides the parts of a URL that may be secret, for a message.
func maskURL(rawURL string) string {
	address, query, hasQuery := strings.Cut(rawURL, "?")
	if at := strings.LastIndex(address, "@"); at >= 0 {
		if u, err := url.Parse(address); err != nil || u.User != nil || u.Host == "" {
			scheme, _, _ := strings.Cut(address[:at], ":")
			address = scheme + "://***" + address[at:]
		}
	}
	address, _, _ = strings.Cut(address, "#") // a sign-in service may put its token there
	if !hasQuery {
		return address
	}
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		parameters[i] = parameter[:strings.Index(parameter, "=")+1] + "***"
	}
	return address + "?" + strings.Join(parameters, "&")
}
