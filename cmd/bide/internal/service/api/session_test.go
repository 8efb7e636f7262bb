package api

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

// session signs in, and returns the Cookie header to send.
func (s *service) session(token string) string {
	signedIn := s.call("POST /session", `{"token": "`+token+`"}`).is(http.StatusNoContent)
	cookie, _, _ := strings.Cut(signedIn.header.Get("Set-Cookie"), ";")
	return cookie
}

func TestSessionCookie(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{Token: "secret", PublicURL: "https://docs.example.com"}, idle)
	cookieOf := func(r reply) *http.Cookie {
		cookie, err := http.ParseSetCookie(r.is(http.StatusNoContent).header.Get("Set-Cookie"))
		if err != nil {
			t.Fatal(err)
		}
		return cookie
	}
	s.call("POST /session", `{"token": "guess"}`).is(http.StatusUnauthorized).hasHeader("Set-Cookie", "")
	c := cookieOf(s.call("POST /session", `{"token": "secret\n"}`))
	if !c.HttpOnly || !c.Secure || c.SameSite != http.SameSiteLaxMode || strings.Contains(c.Value, "secret") {
		t.Errorf("cookie = %v", c)
	}
	signedIn := []string{"Cookie", c.Name + "=" + c.Value}
	s.call("GET /session", "", signedIn...).says(`"token_required":true`)
	if c := cookieOf(s.call("DELETE /session", "", signedIn...)); c.Value != "" || c.MaxAge >= 0 {
		t.Errorf("after signing out, cookie = %v", c)
	}
}

func TestSigningOutEndsThatSessionOnEveryReplica(t *testing.T) {
	t.Parallel()
	db := storetest.Postgres(t)
	one, other := newReplica(t, db, Config{Token: "secret"}, idle), newReplica(t, db, Config{Token: "secret"}, idle)
	laptop, phone := one.session("secret"), one.session("secret")
	other.call("GET /session", "", "Cookie", laptop).is(http.StatusOK)

	one.call("DELETE /session", "", "Cookie", laptop).is(http.StatusNoContent)
	for _, s := range []*service{one, other} {
		s.call("GET /session", "", "Cookie", laptop).is(http.StatusUnauthorized)
		s.call("GET /session", "", "Cookie", phone).is(http.StatusOK)
	}
	newReplica(t, db, Config{Token: "changed"}, idle).call("GET /session", "", "Cookie", phone).is(http.StatusUnauthorized)
}

func TestTheServerRefusesAnExpiredSession(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{Token: "secret"}, idle)
	for status, life := range map[int]time.Duration{http.StatusOK: time.Hour, http.StatusUnauthorized: -time.Hour} {
		cookie := life.String()
		if err := s.engine.Sessions().AddSession(t.Context(), s.digest(cookie), time.Now().Add(life)); err != nil {
			t.Fatal(err)
		}
		s.call("GET /session", "", "Cookie", sessionCookie+"="+cookie).is(status)
	}
}
