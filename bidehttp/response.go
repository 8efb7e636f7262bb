package bidehttp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/bide/bide"
)

// CheckResponse is for writing a source of your own. It returns nil for a 2xx or a 304. Otherwise it
// reads the body, and returns a *[Problem] wrapped so that a loop does the right thing:
//
//   - 408, 425, 429 and 5xx are passing errors;
//   - 429 and 503 with a hint, and 403 with Retry-After, are refusals, as from [bide.RetryAfter];
//   - 422 is [bide.ErrJobFailed];
//   - any other is [bide.Permanent].
func CheckResponse(res *http.Response) error {
	if res.StatusCode/100 == 2 || res.StatusCode == http.StatusNotModified {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxBody)) // the status stands without it
	switch p := readProblem(res, body); {
	case p.Status == http.StatusTooManyRequests && p.RetryAfter <= 0:
		return bide.Refused(p)
	case p.Status == http.StatusTooManyRequests, p.Status == http.StatusServiceUnavailable,
		// This is how some servers spell 429.
		p.Status == http.StatusForbidden && p.RetryAfter > 0 && res.Header.Get("Retry-After") != "":
		return bide.RetryAfter(p, p.RetryAfter)
	case p.Status == http.StatusRequestTimeout, p.Status == http.StatusTooEarly, p.Status >= 500:
		return p
	case p.Status == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w: %w", bide.ErrJobFailed, p)
	default:
		return bide.Permanent(p)
	}
}

// readProblem makes what it can of any server's error reply.
func readProblem(res *http.Response, body []byte) *Problem {
	var members struct {
		Code, Detail, Message, Title string
		Error                        any
	}
	_ = json.Unmarshal(body, &members) // members of the wrong type stay empty
	message, _ := members.Error.(string)
	if nested, ok := members.Error.(map[string]any); ok {
		message, _ = nested["message"].(string)
		code, _ := nested["code"].(string)
		members.Code = cmp.Or(members.Code, code)
	}
	detail := cmp.Or(members.Detail, members.Message, message, members.Title)
	if text := strings.TrimSpace(string(body)); detail == "" && !strings.HasPrefix(text, "<") {
		detail = fmt.Sprintf("%.300s", text) // a proxy's page of HTML would say no more than its status
	}
	return &Problem{
		Status: res.StatusCode, Code: members.Code, Detail: detail, RetryAfter: readHint(res.Header), Body: body,
	}
}
