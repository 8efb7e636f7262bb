package bidehttp

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A backendReply is what one read of a Proxy's backend gave. Polls share it, so none may alter it.
type backendReply struct {
	status int
	header http.Header
	body   []byte
	tag    string // only a 200 or a 202 has one

	began, ended time.Time
	notBefore    time.Time // from the backend's hint, if it gave one

	rest    *exchange // the body goes on
	failure *Problem  // the backend gave no reply
	bypass  string    // why this public reply must not be shared
}

// digest reads the reply's hint and settles its tag.
func (b *backendReply) digest() {
	if hint := readHint(b.header); hint > 0 {
		b.notBefore = b.ended.Add(min(hint, forever))
	}
	if b.status == http.StatusOK {
		b.tag = b.header.Get("Etag")
	}
	// A 202's own tag could be that of the 200 that follows it.
	if b.tag == "" && b.rest == nil && (b.status == http.StatusOK || b.status == http.StatusAccepted) {
		b.tag = entityTag([]byte(strconv.Itoa(b.status)), b.body)
	}
}

func (b *backendReply) fail(p *Problem) {
	b.status, b.header, b.body, b.failure = p.Status, nil, nil, p
}

func (b *backendReply) failed() bool { return b.status >= http.StatusBadRequest }

func (b *backendReply) setsCookie() bool { return b.header["Set-Cookie"] != nil }

// due is when to read again, if nothing is announced.
func (b *backendReply) due(refresh time.Duration) time.Time {
	if due := b.began.Add(refresh); due.After(b.notBefore) {
		return due
	}
	return b.notBefore
}

// moved reports whether b is a 202 that sends the client of r elsewhere.
func (b *backendReply) moved(r *http.Request) bool {
	return b.status == http.StatusAccepted && slices.ContainsFunc(
		slices.Concat(b.header["Location"], b.header["Operation-Location"]),
		func(location string) bool {
			here, _ := resolve(r, "") // which cannot fail
			there, err := r.URL.Parse(location)
			return err != nil || there.RequestURI() != r.URL.RequestURI() ||
				there.Host != "" && there.Host != r.Host && there.Host != here.Host
		})
}

// known reports whether the client of r has b already.
func (b *backendReply) known(r *http.Request) bool { return hasTag(r, b.tag) && !b.moved(r) }

func (b *backendReply) size() int { return cap(b.body) + headerSize(b.header) }

func headerSize(h http.Header) (size int) {
	const fieldBytes = 64 // what a header's field costs beyond its text, roughly
	for name, values := range h {
		for _, value := range values {
			size += fieldBytes + len(name) + len(value)
		}
	}
	return size
}

// copyHeader gives a client the backend's header.
func (b *backendReply) copyHeader(h http.Header) {
	for name, values := range b.header {
		h[name] = append(h[name], values...)
	}
	h.Del("Trailer") // the fields that it promises are not passed on
	extendCORS(h, false)
}

// writeTo answers with a reply whose header has been copied.
func (b *backendReply) writeTo(w http.ResponseWriter, r *http.Request) {
	if b.known(r) {
		w.WriteHeader(http.StatusNotModified) // net/http drops the fields that describe a body
		return
	}
	w.WriteHeader(b.status)
	_, _ = w.Write(b.body) // a client that has gone needs no answer
	if b.rest != nil && b.rest.copyTo(w) != nil && r.Context().Value(http.ServerContextKey) != nil {
		panic(http.ErrAbortHandler) // or the client would take the part for the whole
	}
}

// forbidsStoring reports whether the backend asked that no copy be written down, even by a browser.
func (b *backendReply) forbidsStoring() bool {
	return slices.ContainsFunc(items(b.header["Cache-Control"]), func(directive string) bool {
		return strings.EqualFold(directive, "no-store")
	})
}
