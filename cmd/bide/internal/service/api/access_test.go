package api

import (
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestWithATokenOnlyHealthAndThePageAreOpen(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{Token: "secret"}, idle)

	requests := []string{"GET /nowhere"}
	for _, r := range s.routes() {
		what := bare(strings.ReplaceAll(r.pattern, "{id}", "none"))
		requests = append(requests, what, what+"/")
	}
	for _, what := range requests {
		open := slices.Contains([]string{"GET /health", "GET /health/live"}, strings.TrimSuffix(what, "/"))
		for _, stranger := range [][]string{
			nil,
			{"Authorization", "Bearer secre"},
			{"Authorization", "Basic secret"},
			{"Cookie", "bide_session=secret"},
		} {
			if r := s.call(what, "{}", stranger...); open {
				r.is(http.StatusOK)
			} else {
				r.is(http.StatusUnauthorized, "unauthorized").hasHeader("WWW-Authenticate", "Bearer")
			}
		}
		for _, user := range [][]string{{"Authorization", "bearer secret"}, {"Cookie", s.session("secret")}} {
			if s.call(what, `{"token": "secret"}`, user...).status == http.StatusUnauthorized {
				t.Errorf("%s refuses %v", what, user)
			}
		}
	}
	s.call("GET /", "").is(http.StatusOK)
}

func TestTokenFromAFileMayEndInANewline(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{Token: "secret\n"}, idle)
	s.call("GET /session", "", "Authorization", "Bearer secret").is(http.StatusOK)
	s.call("POST /session", `{"token": "secret"}`).is(http.StatusNoContent)
}

func TestWithNoTokenAuthorizationIsIgnored(t *testing.T) {
	t.Parallel()
	newService(t, Config{}, idle).call("GET /session", "", "Authorization", "Bearer for-someone-else").
		says(`"token_required":false`)
}

func TestHost(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{PublicURL: "https://docs.example.com"}, idle)
	for _, host := range []string{"localhost:8000", "LOCALHOST", "127.0.0.1", "[::1]:8000", "Docs.Example.com"} {
		s.call("GET /collections/", "", "Host", host).is(http.StatusOK)
	}
	for _, host := range []string{"other.example", "localhost.example:8000", "127.0.0.1.example"} {
		s.call("GET /collections/", "", "Host", host).is(http.StatusForbidden, "unknown_host")
		s.call("GET /", "", "Host", host).is(http.StatusForbidden, "unknown_host")
	}
}

func TestCrossSiteWrites(t *testing.T) {
	t.Parallel()
	const friend = "https://app.example.com"
	s := newService(t, Config{AllowOrigins: []string{friend}}, idle)
	for _, r := range s.routes() {
		if strings.HasPrefix(r.pattern, "GET") {
			continue
		}
		what := strings.ReplaceAll(r.pattern, "{id}", "none")
		for _, foreign := range [][]string{
			{"Origin", "https://other.example"},
			{"Origin", "null"},
			{"Origin", "http://127.0.0.1:1", "Sec-Fetch-Site", "same-site"},
		} {
			s.call(what, "{}", foreign...).is(http.StatusForbidden, "cross_origin").
				hasHeader("Access-Control-Allow-Origin", "")
		}
	}
	s.call("POST /collections/", `{"name": "own"}`, "Origin", s.url).is(http.StatusCreated)
	s.call("POST /collections/", `{"name": "friend's"}`, "Origin", friend, "Sec-Fetch-Site", "cross-site").
		is(http.StatusCreated).hasHeader("Access-Control-Allow-Origin", friend)
}

func TestAllowedOriginsSeeRefusals(t *testing.T) {
	t.Parallel()
	const friend = "https://app.example.com"
	s := newService(t, Config{Token: "secret", RateLimit: 0.001, AllowOrigins: []string{friend}}, idle)
	s.call("OPTIONS /documents/x", "", "Origin", friend, "Access-Control-Request-Method", "GET").
		is(http.StatusNoContent)
	for _, status := range []int{http.StatusUnauthorized, http.StatusTooManyRequests} {
		s.call("GET /documents/x", "", "Origin", friend).is(status).hasHeader("Access-Control-Allow-Origin", friend)
	}
	s.call("POST /session", `{"token": "guess"}`).is(http.StatusTooManyRequests)
	s.call("GET /health", "").is(http.StatusOK)
}
