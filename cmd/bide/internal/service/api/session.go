package api

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"time"
)

const (
	sessionCookie = "bide_session"
	sessionLife   = 30 * 24 * time.Hour
)

func (s *Server) getSession(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, map[string]bool{"token_required": s.access.token != ""})
}

// signIn trades the token for a cookie, so that plain links to files work in a browser.
func (s *Server) signIn(w http.ResponseWriter, r *http.Request) error {
	var form struct {
		Token string `json:"token"`
	}
	if err := readJSON(w, r, &form); err != nil {
		return err
	}
	if s.access.token == "" {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	if !s.access.isToken(form.Token) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return problemf(http.StatusUnauthorized, "unauthorized",
			"That is not this server's token. Use the one that it was started with.")
	}
	cookie := rand.Text()
	if err := s.engine.Sessions().AddSession(r.Context(), s.digest(cookie), time.Now().Add(sessionLife)); err != nil {
		return err
	}
	s.setSession(w, r, cookie, int(sessionLife.Seconds()))
	return nil
}

func (s *Server) signOut(w http.ResponseWriter, r *http.Request) error {
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		if err := s.engine.Sessions().EndSession(r.Context(), s.digest(cookie.Value)); err != nil {
			return err
		}
	}
	s.setSession(w, r, "", -1)
	return nil
}

func (s *Server) hasSession(r *http.Request) (bool, error) {
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		return s.engine.Sessions().HasSession(r.Context(), s.digest(cookie.Value))
	}
	return false, nil
}

// digest is what the store knows a cookie by. The token is its key, so a new token ends every session.
func (s *Server) digest(cookie string) string {
	mac := hmac.New(sha256.New, []byte(s.access.token))
	mac.Write([]byte(cookie))
	return hex.EncodeToString(mac.Sum(nil))
}

func (s *Server) setSession(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name:     sessionCookie,
		Value:    value,
		Path:     "/",
		MaxAge:   maxAge,
		HttpOnly: true,
		Secure:   strings.HasPrefix(s.baseURL(r), "https:"),
		SameSite: http.SameSiteLaxMode, // Strict would break a citation's link from another site
	})
	w.WriteHeader(http.StatusNoContent)
}
