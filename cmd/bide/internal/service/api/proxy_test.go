package api

import (
	"net/http"
	"testing"
)

func TestRateLimitIsForEachClientBehindATrustedProxy(t *testing.T) {
	t.Parallel()
	from := func(s *service, hops string) reply { return s.call("GET /session", "", "X-Forwarded-For", hops) }

	s := newService(t, Config{RateLimit: 0.001, TrustedProxies: []string{"127.0.0.1", "10.0.0.0/8"}}, idle)
	from(s, "192.0.2.1").is(http.StatusOK)
	from(s, "192.0.2.2, 10.1.2.3").is(http.StatusOK)
	from(s, "192.0.2.1, 10.1.2.3").is(http.StatusTooManyRequests)
	from(s, "192.0.2.99, 192.0.2.2").is(http.StatusTooManyRequests) // the client wrote the first itself
	from(s, "192.0.2.1:4711").is(http.StatusTooManyRequests)        // some proxies add the port

	s = newService(t, Config{RateLimit: 0.001}, idle)
	from(s, "192.0.2.1").is(http.StatusOK)
	from(s, "192.0.2.2").is(http.StatusTooManyRequests)
}

func TestLocationBehindAProxy(t *testing.T) {
	t.Parallel()
	for base, config := range map[string]Config{
		"http://localhost:81":           {},
		"https://docs.example.com":      {TrustedProxies: []string{"127.0.0.0/8"}},
		"https://example.com/documents": {PublicURL: "https://example.com/documents/"},
	} {
		config.Token = "secret"
		r := newService(t, config, idle).post(form(file("a.txt", "alpha")), "Authorization", "Bearer secret",
			"Host", "localhost:81", "X-Forwarded-Host", "docs.example.com", "X-Forwarded-Proto", "https")
		r.hasHeader("Location", base+"/documents/"+as[struct{ ID string }](r).ID+"/result")
	}
}
