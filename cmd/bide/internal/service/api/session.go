package api

import (
	"net/http"
	"strings"
)

const (
	sessionCookie  = "bide_session"
	sessionSeconds = 30 * 24 * 60 * 60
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
	if s.access.token != "" && !sameSecret(strings.TrimSpace(form.Token), s.access.token) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return problemf(http.StatusUnauthorized, "unauthorized",
			"That is not this server's token. Use the one that it was started with.")
	}
	s.setSession(w, r, s.access.session, sessionSeconds)
	return nil
}

func (s *Server) signOut(w http.ResponseWriter, r *http.Request) error {
	s.setSession(w, r, "", -1)
	return nil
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
