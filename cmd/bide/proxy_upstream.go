package main

import (
	"context"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/forwarded"
)

const (
	// No request is sent twice, so none may meet a connection that the backend is closing. The
	// shortest common keep-alive is gunicorn's 2 s.
	upstreamIdleTime = time.Second

	upstreamIdleConns   = 256
	upstreamConnectTime = 5 * time.Second // a bide client gives up after 10 s, and should hear why
	upstreamHeaderBytes = 256 << 10

	// upstreamFlushTime is how long a slow body of known length may sit in a buffer.
	upstreamFlushTime = 20 * time.Millisecond
)

var errBackendDown = &bidehttp.Problem{
	Status: http.StatusBadGateway, Code: "backend_down",
	Detail: "The backend is down, or dropped the connection. The proxy's log has the cause.",
}

// newUpstream returns a handler that sends each request to the backend, once. When shutdown ends, so
// do event streams, whose clients reconnect by themselves.
func newUpstream(shutdown context.Context, target *url.URL, log *slog.Logger) http.Handler {
	var lastLogged atomic.Int64 // a crowd must not fill the log
	reverse := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { rewrite(r, target) },
		Transport: &http.Transport{
			DialContext:            (&net.Dialer{Timeout: upstreamConnectTime}).DialContext,
			TLSHandshakeTimeout:    upstreamConnectTime,
			IdleConnTimeout:        upstreamIdleTime,
			MaxIdleConnsPerHost:    upstreamIdleConns,
			MaxResponseHeaderBytes: upstreamHeaderBytes,
			DisableCompression:     true,
		},
		FlushInterval: upstreamFlushTime,
		BufferPool:    new(bufferPool),
		ErrorLog:      slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ModifyResponse: func(res *http.Response) error {
			if body := res.Body; strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream") {
				stop := context.AfterFunc(shutdown, func() { body.Close() })
				context.AfterFunc(res.Request.Context(), func() { stop() })
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if now := time.Now().Unix(); r.Context().Err() == nil && lastLogged.Swap(now) != now {
				log.Error("cannot reach the backend", "upstream", target, "error", err)
			}
			errBackendDown.ServeHTTP(w, r)
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Content-Type"] = nil // or net/http guesses one where the backend gave none
		reverse.ServeHTTP(w, r)
	})
}

// rewrite aims a request at the backend, and puts back what ReverseProxy has taken out of it.
func rewrite(r *httputil.ProxyRequest, target *url.URL) {
	r.SetURL(target)
	r.Out.Host, r.Out.URL.RawQuery = r.In.Host, r.In.URL.RawQuery
	for name, values := range r.In.Header {
		if isForwarded(name) {
			r.Out.Header[name] = values
		}
	}
	switch r.Out.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		if r.Out.Body == nil {
			// The transport sends these again when a connection drops, unless they have a body. An
			// empty one in this encoding adds nothing to the wire.
			r.Out.Body, r.Out.TransferEncoding = io.NopCloser(strings.NewReader("")), []string{"identity"}
		}
	}
}

// forward settles who the client is. What a trusted proxy says of that goes on unaltered. Otherwise
// the X-Forwarded headers are written anew. It alters the request, so it must be the outermost handler.
func forward(next http.Handler, trusted forwarded.Proxies) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		client, believed := trusted.Client(r)
		told := false
		maps.DeleteFunc(r.Header, func(name string, _ []string) bool {
			told = told || believed && strings.HasPrefix(name, "X-Forwarded-")
			return !believed && isForwarded(name)
		})
		if told {
			r.RemoteAddr = client
		} else {
			(&httputil.ProxyRequest{In: r, Out: r}).SetXForwarded()
		}
		next.ServeHTTP(w, r)
	})
}

// isForwarded reports whether a header speaks for a proxy. WSGI and CGI take _ for -.
func isForwarded(name string) bool {
	name = http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-"))
	return strings.HasPrefix(name, "X-Forwarded-") || name == "Forwarded" || name == "X-Real-Ip"
}

// A bufferPool spares ReverseProxy a new buffer for each reply.
type bufferPool struct{ pool sync.Pool }

type copyBuffer [32 << 10]byte

func (p *bufferPool) Get() []byte {
	if buffer, ok := p.pool.Get().(*copyBuffer); ok {
		return buffer[:]
	}
	return new(copyBuffer)[:]
}

func (p *bufferPool) Put(b []byte) { p.pool.Put((*copyBuffer)(b)) }
