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
//   - 408, 425 and 5xx are transient errors;
//   - 429 is a refusal, as are 503 with a hint and 403 with Retry-After or a spent quota;
//   - 422 is [bide.ErrJobFailed], unless it lists the faults of the request;
//   - any other is [bide.Permanent].
func CheckResponse(res *http.Response) error {
	if res.StatusCode/100 == 2 || res.StatusCode == http.StatusNotModified {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxBody)) // the status stands without it
	switch p := readProblem(res.StatusCode, res.Header, body); {
	case p.Status == http.StatusTooManyRequests && p.RetryAfter <= 0:
		return bide.Refused(p)
	case p.Status == http.StatusTooManyRequests, p.Status == http.StatusServiceUnavailable,
		// This is how some servers spell 429.
		p.Status == http.StatusForbidden && cmp.Or(retryAfter(res.Header), quotaReset(res.Header)) > 0:
		return bide.RetryAfter(p, p.RetryAfter)
	case p.Status == http.StatusRequestTimeout, p.Status == http.StatusTooEarly, p.Status >= 500:
		return p
	case p.Status == http.StatusUnprocessableEntity && requestFaults(body) == "":
		return fmt.Errorf("%w: %w", bide.ErrJobFailed, p)
	default:
		return bide.Permanent(p)
	}
}

// readProblem makes what it can of any server's error reply.
func readProblem(status int, header http.Header, body []byte) *Problem {
	var members struct {
		Code, Detail, Message, Title string
		Error                        any
		ErrorMessage                 string `json:"error_message"`
	}
	_ = json.Unmarshal(body, &members) // members of the wrong type stay empty
	message, _ := members.Error.(string)
	if nested, ok := members.Error.(map[string]any); ok {
		message, _ = nested["message"].(string)
		code, _ := nested["code"].(string)
		members.Code = cmp.Or(members.Code, code)
	}
	detail := cmp.Or(members.Detail, requestFaults(body), members.ErrorMessage, members.Message, message, members.Title)
	if text := strings.TrimSpace(string(body)); detail == "" && !strings.HasPrefix(text, "<") {
		detail = fmt.Sprintf("%.300s", text) // a proxy's page of HTML would say no more than its status
	}
	return &Problem{Status: status, Code: members.Code, Detail: detail, RetryAfter: readHint(header), Body: body}
}

// requestFaults returns the words of a report on a malformed request, as Pydantic writes one, or "".
func requestFaults(body []byte) string {
	var report struct {
		Detail []struct {
			Loc []any
			Msg string
		}
	}
	_ = json.Unmarshal(body, &report) // another shape lists nothing
	var faults []string
	for _, fault := range report.Detail {
		if len(fault.Loc) > 0 {
			faults = append(faults, fmt.Sprint(fault.Loc[len(fault.Loc)-1], ": ", fault.Msg))
		}
	}
	return strings.Join(faults, "; ")
}

// listsErrors reports whether a body has "errors" and does not say that a job failed. That is how most
// frameworks answer a malformed request.
func listsErrors(body []byte) bool {
	var members struct {
		Errors        any
		Status, State string
	}
	_ = json.Unmarshal(body, &members) // a status that is a number stays empty
	return members.Errors != nil && !strings.Contains(strings.ToLower(members.Status+members.State), "fail")
}
