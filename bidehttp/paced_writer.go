package bidehttp

import (
	"bufio"
	"context"
	"net"
	"net/http"
)

// WriteHeader adds a hint if the handler has not settled one.
func (pr *pacedRequest) WriteHeader(status int) {
	if status >= http.StatusOK {
		pr.answer(status)
	}
	pr.ResponseWriter.WriteHeader(status)
}

func (pr *pacedRequest) Write(b []byte) (int, error) {
	pr.answer(http.StatusOK)
	return pr.ResponseWriter.Write(b)
}

// Flush, FlushError and Hijack could be reached through Unwrap, but each begins the reply.

func (pr *pacedRequest) Flush() { _ = pr.FlushError() }

func (pr *pacedRequest) FlushError() error {
	pr.answer(http.StatusOK)
	return http.NewResponseController(pr.ResponseWriter).Flush()
}

func (pr *pacedRequest) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	pr.answer(http.StatusSwitchingProtocols)
	return http.NewResponseController(pr.ResponseWriter).Hijack()
}

// CloseNotify is deprecated in net/http, but gin's streams panic without it.
func (pr *pacedRequest) CloseNotify() <-chan bool {
	gone := make(chan bool, 1)
	context.AfterFunc(&pr.context, func() { gone <- true })
	return gone
}

// Unwrap serves [http.ResponseController].
func (pr *pacedRequest) Unwrap() http.ResponseWriter { return pr.ResponseWriter }
