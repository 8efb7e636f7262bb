package bidehttp

import (
	"context"
	"net/http"
	"time"
)

// An attempt reads the state that a request is for, and keeps it for the reply if it succeeds. It
// reports whether that state is worth answering with at once, and if not, when to read it again
// though no change is announced. Every attempt of a request but the first is a repeat.
type attempt func(ctx context.Context, repeat bool) (answer bool, due time.Time, err error)

// await makes one attempt. If the request prefers to wait, it is then held, and the attempt repeated
// when it is due or one of the topics changes, until there is an answer or the hold is over. It
// reports whether the request preferred to wait.
func (n *notifier) await(w http.ResponseWriter, r *http.Request, try attempt, topics ...string) (waits bool, err error) {
	want, waits := parseWait(r.Header["Prefer"])
	if !waits {
		_, _, err := try(r.Context(), false)
		return false, err
	}
	changes, unsubscribe := n.subscribe(topics) // before the first attempt, or a change could fall between
	defer unsubscribe()
	answer, due, err := try(r.Context(), false)
	if err != nil {
		return true, err
	}
	paced := pacedRequestOf(r)
	if limit := min(want, paced.maxHold()); answer || limit == 0 {
		w.Header().Set("Preference-Applied", formatWait(limit))
		return true, nil
	}
	limit, drained, ok := paced.hold(want)
	if !ok {
		return true, nil
	}
	defer paced.resume()
	extendWriteTimeout(w, r, limit)
	hold, end := context.WithTimeout(r.Context(), limit)
	defer end()
	context.AfterFunc(drained, end) // drained is this hold's own, so there is nothing to stop
	err = try.repeat(hold, changes, due)
	if r.Context().Err() == nil { // or the client has gone, or the server wants its request back
		w.Header().Set("Preference-Applied", formatWait(limit))
	}
	return true, err
}

// repeat returns when there is an answer or an error, or the hold is over.
func (try attempt) repeat(hold context.Context, changes <-chan struct{}, due time.Time) error {
	refresh := time.NewTimer(time.Until(due))
	defer refresh.Stop()
	for {
		select {
		case <-changes:
		case <-refresh.C:
		case <-hold.Done():
			return nil
		}
		answer, due, err := try(hold, true)
		switch {
		case hold.Err() != nil: // the attempt may have been cut short, so the last good one stands
			return nil
		case answer || err != nil:
			return err
		}
		refresh.Reset(time.Until(due))
	}
}

// extendWriteTimeout keeps the server's WriteTimeout from cutting a hold short.
func extendWriteTimeout(w http.ResponseWriter, r *http.Request, hold time.Duration) {
	if s, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok && s.WriteTimeout > 0 {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(hold + s.WriteTimeout)) // best effort
	}
}
