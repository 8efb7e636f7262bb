package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

const (
	maxJSON  = 1 << 20 // bytes
	maxStall = time.Minute
)

// A patientBody is a request's body that may come slowly, but may not stop coming or pass a limit.
// Its errors are problems, so they stay the client's fault through whoever wraps them.
type patientBody struct {
	body    io.Reader
	control *http.ResponseController
}

func newPatientBody(w http.ResponseWriter, r *http.Request, limit int64) patientBody {
	return patientBody{http.MaxBytesReader(nil, r.Body, limit), http.NewResponseController(w)}
}

func (b patientBody) Read(p []byte) (int, error) {
	_ = b.control.SetReadDeadline(time.Now().Add(maxStall)) // fails only on a closed connection
	n, err := b.body.Read(p)
	tooLarge, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		return n, nil
	case errors.Is(err, io.EOF):
		_ = b.control.SetReadDeadline(time.Time{}) // or it would cancel the request later on
		return n, io.EOF
	case isTooLarge:
		return n, problemf(http.StatusRequestEntityTooLarge, string(document.Oversize),
			"The request's body is over the limit of %s. Send less.", humanize.IBytes(uint64(tooLarge.Limit)))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return n, problemf(http.StatusRequestTimeout, "stalled",
			"The request's body stopped coming for a minute. Send it again.")
	default:
		return n, problemf(http.StatusBadRequest, "malformed", "The request's body broke off. Send it again.")
	}
}

// limitStall covers a body that no handler reads. Before it replies, net/http would wait for the
// rest of that for ever.
func limitStall(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(maxStall))
		}
		next.ServeHTTP(w, r)
	})
}

// readJSON refuses members that v lacks: a misspelt filter would otherwise widen a search in silence.
func readJSON(w http.ResponseWriter, r *http.Request, v any) error {
	body, err := io.ReadAll(newPatientBody(w, r, maxJSON))
	if err != nil {
		return err
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))                   // PowerShell saves JSON with a BOM
	if err = json.Unmarshal(body, new(json.RawMessage)); err == nil { // a Decoder would pass over what follows the value
		strict := json.NewDecoder(bytes.NewReader(body))
		strict.DisallowUnknownFields()
		err = strict.Decode(v)
	}
	if name, unknown := strings.CutPrefix(fmt.Sprint(err), "json: unknown field "); unknown { // the error has no type
		return invalidf("The field %.100s is unknown here. /openapi.json lists those that this route takes, and where.", name)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		name := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:] // the rest may name embedded Go types
		return invalidf("%q cannot be a JSON %s. /openapi.json gives its type.", name, mismatch.Value)
	}
	if err != nil {
		return problemf(http.StatusBadRequest, "malformed", "The request's body must be a JSON object: %v.", err)
	}
	return nil
}

func writeJSON(w http.ResponseWriter, status int, v any) error {
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // nobody is left to tell of a failure
	return nil
}
