package bidehttp

import (
	"net/http"
	"time"
)

// await calls look, and if the request prefers to wait, calls it again after each change to one of
// the keys until it has news or the hold is over. It reports whether the request preferred to wait.
func (c *cache[S]) await(
	w http.ResponseWriter, r *http.Request, look func() (news bool, err error), keys ...string,
) (waits bool, err error) {
	want, waits := parseWait(r.Header["Prefer"])
	if !waits {
		_, err := look()
		return false, err
	}
	changes, unsubscribe := c.subscribe(keys) // before the first look, or a change could fall between
	defer unsubscribe()
	news, err := look()
	if err != nil {
		return true, err
	}

	pr := pacedRequestOf(r)
	want = min(want, pr.maxHold())
	if news || want == 0 {
		w.Header().Set("Preference-Applied", formatWait(want))
		return true, nil
	}
	limit, drained, ok := pr.hold(want)
	if !ok {
		return true, nil
	}
	defer pr.resume()
	extendWriteTimeout(w, r, limit)
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for over := false; !over && !news && err == nil; news, err = look() {
		select {
		case <-changes:
		case <-timer.C:
			over = true
		case <-drained:
			over = true
		case <-r.Context().Done(): // the client has gone, or the server wants its request back
			return true, nil
		}
	}
	w.Header().Set("Preference-Applied", formatWait(limit))
	return true, err
}

// extendWriteTimeout keeps the server's WriteTimeout from cutting a hold short.
func extendWriteTimeout(w http.ResponseWriter, r *http.Request, hold time.Duration) {
	if s, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok && s.WriteTimeout > 0 {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(hold + s.WriteTimeout)) // best effort
	}
}
