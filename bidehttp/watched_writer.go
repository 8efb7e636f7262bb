package bidehttp

import (
	"bufio"
	"context"
	"net"
	"net/http"
)

// A watchedWriter tells its watcher, once, that the reply's header is about to be sent.
type watchedWriter struct {
	http.ResponseWriter
	ctx     context.Context // the request's
	watcher interface{ beforeHeader(status int) }
	status  int // zero until then
}

func (w *watchedWriter) begin(status int) {
	if w.status == 0 {
		w.status = status
		w.watcher.beforeHeader(status)
	}
}

func (w *watchedWriter) WriteHeader(status int) {
	if status >= http.StatusOK {
		w.begin(status)
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *watchedWriter) Write(b []byte) (int, error) {
	w.begin(http.StatusOK)
	return w.ResponseWriter.Write(b)
}

// Flush, FlushError and Hijack could be reached through Unwrap, but each begins the reply.

func (w *watchedWriter) Flush() { _ = w.FlushError() }

func (w *watchedWriter) FlushError() error {
	w.begin(http.StatusOK)
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *watchedWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	w.begin(http.StatusSwitchingProtocols)
	return http.NewResponseController(w.ResponseWriter).Hijack()
}

func (w *watchedWriter) CloseNotify() <-chan bool { return closeNotify(w.ctx) }

// Unwrap serves [http.ResponseController].
func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// closeNotify serves [http.CloseNotifier], which is deprecated, but without which gin's streams panic.
func closeNotify(request context.Context) <-chan bool {
	gone := make(chan bool, 1)
	context.AfterFunc(request, func() { gone <- true })
	return gone
}
