package api

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

type deadlineRecorder struct {
	*httptest.ResponseRecorder
	deadline time.Time
}

func (r *deadlineRecorder) SetReadDeadline(at time.Time) error {
	r.deadline = at
	return nil
}

func TestABodyThatNobodyReadsMayNotStall(t *testing.T) {
	t.Parallel()
	handler := newService(t, Config{Token: "secret"}, idle).Handler()
	for body, limited := range map[string]bool{"refused unread": true, "": false} {
		w := &deadlineRecorder{ResponseRecorder: httptest.NewRecorder()}
		handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), "POST", "/search/", strings.NewReader(body)))
		if w.deadline.IsZero() == limited {
			t.Errorf("with the body %q, the deadline is %v", body, w.deadline)
		}
	}
}
