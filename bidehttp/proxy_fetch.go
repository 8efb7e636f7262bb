package bidehttp

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	// A body that is larger than this, or open for longer, is a download or a stream and no state.
	maxStateBytes = 1 << 20
	maxStateTime  = time.Second

	// chunkBytes is the most of a body that is copied at once, as in [io.Copy].
	chunkBytes = 32 << 10

	// backendTimeout is how long a poll waits for the backend to begin its reply. It is the time that
	// common application servers give a request.
	backendTimeout = 30 * time.Second
)

var (
	errBackendTimeout = &Problem{
		Status: http.StatusGatewayTimeout, Code: "backend_timeout",
		Detail: fmt.Sprintf("The backend did not answer within %v. Try again.", backendTimeout),
	}
	errBackendCutOff = &Problem{
		Status: http.StatusBadGateway, Code: "backend_cut_off",
		Detail: "The backend broke off its reply. Try again.",
	}
)

// fetch reads the backend once, and gives up if wait ends first. A reply that has a rest goes on until
// it is closed or req's context ends.
func (p *Proxy) fetch(wait context.Context, backend http.Handler, req *http.Request) *backendReply {
	path, reply := req.URL.Path, &backendReply{began: time.Now()}
	ex := startExchange(backend, req)
	whole, err := ex.collect(wait, reply)
	reply.ended = time.Now()
	if whole || err != nil {
		ex.close()
	} else {
		reply.rest = ex
	}
	switch {
	case err == nil:
		reply.digest()
	case wait.Err() != nil || req.Context().Err() != nil:
		reply.fail(errBackendTimeout)
	default:
		p.logger().Warn("bidehttp: the backend broke off its reply", "path", path, "error", err)
		reply.fail(errBackendCutOff)
	}
	return reply
}

// An exchange is one call of the backend's handler, which runs beside the poll, so that the poll can
// give up on it, or decide partway to stream it. It is that handler's ResponseWriter.
type exchange struct {
	ctx    context.Context
	close  context.CancelFunc
	header http.Header

	begun  chan struct{} // closed once status and sent are set
	status int
	sent   http.Header

	chunks  chan []byte // closed once err is set
	written int
	err     error
}

func startExchange(backend http.Handler, req *http.Request) *exchange {
	// The poll's hold and hint are not the backend's to touch.
	ctx := context.WithValue(req.Context(), pacedKey{}, nil)
	if ctx.Value(http.ServerContextKey) == nil {
		// Outside a server, a ReverseProxy keeps quiet about a body that was cut off.
		ctx = context.WithValue(ctx, http.ServerContextKey, new(http.Server))
	}
	ex := &exchange{header: http.Header{}, begun: make(chan struct{}), chunks: make(chan []byte)}
	ex.ctx, ex.close = context.WithCancel(ctx)
	go func() {
		defer close(ex.chunks)
		defer ex.WriteHeader(http.StatusBadGateway) // counts only after a panic
		defer func() {
			if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // as net/http compares it
				ex.err = http.ErrAbortHandler
			} else if cause != nil {
				ex.err = panicError(cause)
			}
		}()
		backend.ServeHTTP(ex, req.WithContext(ex.ctx))
		ex.WriteHeader(http.StatusOK)
		if ex.written < ex.length() && ex.status != http.StatusNoContent && ex.status != http.StatusNotModified {
			ex.err = io.ErrUnexpectedEOF
		}
	}()
	return ex
}

// collect fills in reply until its body is whole, or has proved too large or slow to wait for.
func (ex *exchange) collect(wait context.Context, reply *backendReply) (whole bool, err error) {
	select {
	case <-ex.begun:
	case <-wait.Done():
		return false, wait.Err()
	}
	reply.status, reply.header = ex.status, ex.sent
	if ex.length() > maxStateBytes || namesEventStream(ex.sent.Get("Content-Type")) {
		return false, nil
	}
	for tooSlow := time.After(maxStateTime); len(reply.body) <= maxStateBytes; {
		select {
		case chunk, open := <-ex.chunks:
			if !open {
				return true, cmp.Or(ex.err, ex.ctx.Err()) // a handler that is cancelled may just return
			}
			reply.body = append(reply.body, chunk...)
		case <-tooSlow:
			return false, nil
		case <-wait.Done():
			return false, wait.Err()
		}
	}
	return false, nil
}

// copyTo sends the rest of the body as it comes.
func (ex *exchange) copyTo(w http.ResponseWriter) error {
	control := http.NewResponseController(w)
	for {
		_ = control.Flush() // a client that has gone fails the next write
		select {
		case chunk, open := <-ex.chunks:
			if !open {
				return ex.err
			}
			if _, err := w.Write(chunk); err != nil {
				return err
			}
		case <-ex.ctx.Done():
			return ex.ctx.Err()
		}
	}
}

// length is the length that the backend promised, or zero.
func (ex *exchange) length() int {
	n, _ := strconv.Atoi(ex.sent.Get("Content-Length"))
	return n
}

func (ex *exchange) Header() http.Header { return ex.header }

func (ex *exchange) WriteHeader(status int) {
	if ex.status == 0 && status >= http.StatusOK {
		ex.status, ex.sent = status, ex.header.Clone()
		close(ex.begun)
	}
}

func (ex *exchange) Write(b []byte) (n int, err error) {
	ex.WriteHeader(http.StatusOK)
	for chunk := range slices.Chunk(b, chunkBytes) {
		select {
		case ex.chunks <- bytes.Clone(chunk):
			n, ex.written = n+len(chunk), ex.written+len(chunk)
		case <-ex.ctx.Done():
			return n, ex.ctx.Err()
		}
	}
	return n, nil
}

func (ex *exchange) Flush() { ex.WriteHeader(http.StatusOK) }

func (ex *exchange) CloseNotify() <-chan bool { return closeNotify(ex.ctx) }
