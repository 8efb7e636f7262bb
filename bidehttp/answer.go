package bidehttp

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// An answer is a reply that is no error, with its body read.
type answer struct {
	status int
	header http.Header
	url    *url.URL // after any redirects
	body   []byte

	redirectedToGet bool
}

// isFinal reports whether a bide server has marked the answer as its job's result.
func (a *answer) isFinal() bool { return a.header.Get("Bide-Result") == "final" }

// offersHolds reports whether the server has taken up a preference to wait.
func (a *answer) offersHolds() bool {
	_, applied := parseWait(a.header["Preference-Applied"])
	return applied
}

// link returns the URL that a header names, or "".
func (a *answer) link(header string) string { return a.resolve(a.header.Get(header)) }

func (a *answer) resolve(reference string) string {
	target, err := a.url.Parse(reference)
	if reference == "" || err != nil {
		return ""
	}
	return target.String()
}

// next returns the place that the answer names as the one to poll. Its URL is empty if there is none.
func (a *answer) next() place {
	operation, async, location := a.link("Operation-Location"), a.link("Azure-AsyncOperation"), a.link("Location")
	to := place{
		URL:        cmp.Or(operation, async, location),
		Operation:  operation != "" || async != "",
		SameMethod: a.status == http.StatusTemporaryRedirect || a.status == http.StatusPermanentRedirect,
	}
	if operation == "" && async != "" {
		to.ResultURL = location
	}
	return to
}

func isStream(h http.Header) bool {
	return strings.HasPrefix(strings.ToLower(h.Get("Content-Type")), "text/event-stream")
}

func isPage(h http.Header) bool {
	return strings.HasPrefix(strings.ToLower(h.Get("Content-Type")), "text/html")
}

var (
	signInURL     = regexp.MustCompile(`(?i)(^|[/.])(log[-_]?[io]n|sign[-_]?in|sso|saml2?|oauth2?|auth|authorize)($|[/.])`)
	signInPath    = regexp.MustCompile(`(?i)/(log[-_]?[io]n|sign[-_]?in|authorize)/?$`)
	passwordField = regexp.MustCompile(`(?i)<input[^>]+type=["']?password`)
)

// isSignInPage judges where a redirect has led. A job's result may be a page too, so it takes more than that.
func isSignInPage(a *answer) bool {
	return signInPath.MatchString(a.url.Path) ||
		isPage(a.header) && (signInURL.MatchString(a.url.Host+a.url.Path) || passwordField.Match(a.body))
}
