package bidehttp_test

import (
	"strings"
	"testing"

	"github.com/bide/bide/bidehttp"
)

func TestOnlyNamedOriginsSeeTheProtocol(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		h := bidehttp.AllowOrigins(s, "https://app.test")
		const friend, allowed = "Origin: https://app.test", "Access-Control-Allow-Origin: https://app.test"

		exposed := ask(h, "GET /jobs/nope", friend).want(t, 404, 0, allowed).Header().Get("Access-Control-Expose-Headers")
		for _, name := range []string{"ETag", "Retry-After", "Retry-After-Ms", "Preference-Applied", "Location"} {
			if !strings.Contains(exposed, name+",") {
				t.Errorf("%s is hidden", name)
			}
		}
		ask(h, "OPTIONS /jobs/a", friend, "Access-Control-Request-Method: GET", "Access-Control-Request-Headers: x-app").
			want(t, 204, 0, allowed, "Access-Control-Max-Age: 7200",
				"Access-Control-Allow-Headers: Authorization, Content-Type, If-None-Match, Prefer, x-app")
		ask(h, "GET /jobs/a", "Origin: https://app.test.example").want(t, 200, 0, "Access-Control-Allow-Origin: ", "Vary: Origin")
	})
}
