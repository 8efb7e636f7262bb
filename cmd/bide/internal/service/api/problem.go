package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A handler is an [http.HandlerFunc] that leaves its errors to be answered for it.
type handler func(http.ResponseWriter, *http.Request) error

func (s *Server) handle(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := h(w, r); err != nil {
			s.problemOf(r.Context(), err).ServeHTTP(w, r)
		}
	})
}

// reading does for the Read function of a bidehttp handler what handle does for a handler.
func reading[T any](s *Server, read func(context.Context, string) (T, error)) func(context.Context, string) (T, error) {
	return func(ctx context.Context, key string) (T, error) {
		value, err := read(ctx, key)
		if err != nil {
			return value, s.problemOf(ctx, err)
		}
		return value, nil
	}
}

var refusalStatus = map[document.Reason]int{
	document.NotFound:    http.StatusNotFound,
	document.Conflict:    http.StatusConflict,
	document.CursorGone:  http.StatusGone,
	document.Oversize:    http.StatusRequestEntityTooLarge,
	document.Invalid:     http.StatusUnprocessableEntity,
	document.QueueFull:   http.StatusServiceUnavailable,
	document.Unavailable: http.StatusServiceUnavailable,
	document.DiskFull:    http.StatusInsufficientStorage,
}

var errInternal = problemf(http.StatusInternalServerError, "internal",
	"The server met a fault, which its log names. Try again.")

// problemOf says what the client is told of err, and logs what it is not told.
func (s *Server) problemOf(ctx context.Context, err error) *bidehttp.Problem {
	if p, ok := errors.AsType[*bidehttp.Problem](err); ok {
		return p
	}
	p, cause := errInternal, err
	if r, ok := errors.AsType[*document.Refusal](err); ok {
		cause = r.Cause
		p = &bidehttp.Problem{
			Status: refusalStatus[r.Reason], Code: string(r.Reason), Detail: r.Message, RetryAfter: r.RetryAfter,
		}
	}
	if clientLeft := errors.Is(ctx.Err(), context.Canceled); cause != nil && !clientLeft {
		s.log.ErrorContext(ctx, "cannot serve a request", "code", p.Code, "error", cause)
	}
	return p
}

func problemf(status int, code, format string, args ...any) *bidehttp.Problem {
	return &bidehttp.Problem{Status: status, Code: code, Detail: fmt.Sprintf(format, args...)}
}

func invalidf(format string, args ...any) error {
	return document.Refuse(document.Invalid, format, args...)
}
