package bidehttp

import (
	"context"
	"crypto/tls"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// anonymousAddress is reserved (RFC 5737). Loopback would not do: backends give it privileges.
	anonymousAddress = "203.0.113.0"

	// privateFor is how long a key stays private once its reply could not be shared (hit-for-pass).
	privateFor = 10 * time.Second
)

// keyHeaders are in a public read's key, and so may be sent. Accept-Language joins them once the
// path's Vary has named it.
var keyHeaders = []string{"Accept", "Origin", "X-Forwarded-Host", "X-Forwarded-Proto"}

// Some headers are the proxy's own business, so no reply can vary on what a client put there. Others
// stand for the client's address, which a client has whether or not it sends them.
var (
	ownHeaders     = []string{"Accept-Encoding", "If-Modified-Since", "If-None-Match", "Prefer"}
	addressHeaders = []string{"Forwarded", "X-Forwarded-For", "X-Real-Ip"}
)

// A publicRead is one poll's offer to read the backend for all who have its key.
type publicRead struct {
	poll   *proxyPoll
	header http.Header // what is in the key
	key    string
	own    chan *backendReply // gets the reply if this offer is taken
}

// readPublic returns the shared reply for the poll's key, or nil if the poll must be private.
func (p *proxyPoll) readPublic(ctx context.Context, repeat bool) (reply *backendReply, due time.Time, err error) {
	r, cache := p.request, &p.proxy.cache
	if r.Header["Authorization"] != nil {
		p.logBypass("the request has Authorization")
		return nil, due, nil
	}
	path := p.proxy.buckets.of(r.URL.Path)
	offer := p.newPublicRead(path.byLanguage.Load())
	if kept, ok := cache.peek(offer.key); ok && kept.bypass != "" {
		return nil, due, nil
	}
	asked := time.Now()
	p.wrote = p.lastWrite()
	reply, due, err = cache.get(ctx, lookup[*backendReply]{
		key: offer.key, from: offer, maxReads: p.proxy.maxReads(), repeat: repeat,
		after: max(path.changed.Load(), p.wrote), spacing: readSpacing,
	})
	if err != nil {
		return nil, due, err
	}
	select {
	case reply = <-offer.own:
		p.cacheStatus = "bide; fwd=miss"
	default:
		if p.cacheStatus = "bide; hit"; reply.ended.After(asked) {
			p.cacheStatus = "bide; fwd=miss; collapsed"
		}
	}

	bypass, leftOut := reply.bypass, offer.leftOut(reply)
	if bypass == "" && len(leftOut) == 0 {
		return reply, due, nil
	}
	if reply.rest != nil {
		reply.rest.close()
	}
	if bypass == "" && slices.Equal(leftOut, []string{"Accept-Language"}) {
		path.byLanguage.Store(true)
		return p.readPublic(ctx, repeat)
	}
	if bypass == "" {
		bypass = "the reply varies on " + strings.Join(leftOut, ", ")
	}
	p.logBypass(bypass)
	return nil, due, nil
}

// lastWrite is the cache's mark when the poll's address last wrote.
func (p *proxyPoll) lastWrite() uint64 {
	return p.proxy.buckets.of(peerNetwork(p.request)).changed.Load()
}

func (p *proxyPoll) logBypass(reason string) {
	if path := p.request.URL.Path; !p.proxy.buckets.of(path + reason).logged.Swap(true) {
		p.proxy.logger().Warn("bidehttp: a poll of a public path is treated as private", "path", path, "reason", reason)
	}
}

func (p *proxyPoll) newPublicRead(byLanguage bool) *publicRead {
	r, names := p.request, keyHeaders
	if byLanguage {
		names = append(slices.Clip(names), "Accept-Language")
	}
	header := http.Header{}
	parts := []string{r.URL.RequestURI(), strconv.FormatBool(r.TLS != nil), r.Host}
	for _, name := range names {
		if values := r.Header[name]; values != nil {
			value := strings.Join(values, ", ")
			header[name], parts = []string{value}, append(parts, name, value)
		}
	}
	key := r.URL.Path + "\x00" + strings.Join(parts, "\n") // no part can hold either separator
	return &publicRead{poll: p, header: header, key: key, own: make(chan *backendReply, 1)}
}

func (o *publicRead) read(string) (*backendReply, time.Duration, error) {
	p := o.poll
	wait, cancel := context.WithTimeout(context.Background(), backendTimeout)
	defer cancel()
	p.proxy.publicReads.Add(1)
	reply := p.proxy.fetch(wait, p.backend, o.request())
	reply.bypass = bypassReason(reply)
	o.own <- reply

	bypass := reply.bypass
	if reply.rest != nil {
		context.AfterFunc(p.request.Context(), reply.rest.close)
		bypass = "the reply is over 1 MiB, or is a stream"
	}
	refresh := refreshOr(p.proxy.Refresh, publicRefresh)
	switch {
	case bypass != "":
		return &backendReply{bypass: bypass}, time.Since(reply.began) + privateFor, nil
	case reply.failure != nil:
		refresh = 0
	case reply.failed():
		refresh = min(refresh, publicRefresh) // a backend does not announce that it has recovered
	}
	return reply, reply.due(refresh).Sub(reply.began), nil
}

// request returns a request that has only what is in the key.
func (o *publicRead) request() *http.Request {
	r := o.poll.request
	req := &http.Request{
		Method: http.MethodGet, Host: r.Host, RequestURI: r.URL.RequestURI(),
		URL:   &url.URL{Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: r.URL.RawQuery},
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: o.header.Clone(), Body: http.NoBody, RemoteAddr: anonymousAddress + ":0",
	}
	req.Header.Set("X-Forwarded-For", anonymousAddress)
	req.Header.Set("Accept-Encoding", "identity")
	if r.TLS != nil {
		req.TLS = &tls.ConnectionState{HandshakeComplete: true} // with no client's certificate
	}
	return req
}

// bypassReason says why an anonymous reply must not be shared, if it must not.
func bypassReason(b *backendReply) string {
	switch class := b.status / 100; {
	case b.setsCookie():
		return "the reply sets a cookie"
	case class == 3, class == 4 && b.status != http.StatusTooManyRequests:
		return "the anonymous reply has status " + strconv.Itoa(b.status)
	case slices.Contains(items(b.header["Vary"]), "*"):
		return "the reply varies on *"
	}
	return ""
}

// leftOut returns the poll's headers that b varies on, but that are not in the key.
func (o *publicRead) leftOut(b *backendReply) (names []string) {
	for _, name := range items(b.header["Vary"]) {
		name = http.CanonicalHeaderKey(name)
		has := o.poll.request.Header[name] != nil || slices.Contains(addressHeaders, name)
		if has && o.header[name] == nil && !slices.Contains(ownHeaders, name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
