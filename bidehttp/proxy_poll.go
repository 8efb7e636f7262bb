package bidehttp

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"
)

const (
	// maxHeldBytes bounds the requests of held polls, and the replies that they keep to answer with if
	// nothing changes. Past it, a poll is answered at once.
	maxHeldBytes = 128 << 20

	// lastReadGrace is how long a private read may outlast its hold. Its reply may be one that the
	// backend gives only once.
	lastReadGrace = 500 * time.Millisecond
)

// A proxyPoll is one poll's passage through a Proxy.
type proxyPoll struct {
	proxy   *Proxy
	backend http.Handler
	request *http.Request
	public  bool          // until its reply proves unfit to share
	hold    time.Duration // the longest that it may be held

	reply       *backendReply // to answer with
	cacheStatus string
	pace        time.Duration // if it is not zero, the client is not to come straight back
	lastRead    time.Time     // when its latest private read began
	wrote       uint64        // its address's latest write that the reply accounts for
	heldBytes   int64
}

func (p *proxyPoll) serve(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel() // which ends a stream
	defer func() { p.proxy.heldBytes.Add(-p.heldBytes) }()
	p.request = r.WithContext(ctx)
	want, _ := parseWait(r.Header["Prefer"])
	p.hold = min(want, pacedRequestOf(r).maxHold())

	waits, err := p.proxy.cache.await(w, r, p.attempt, r.URL.Path)
	if err == nil && p.public && p.reply.rest == nil && p.lastWrite() > p.wrote {
		_, _, err = p.attempt(ctx, false) // its address wrote while it waited
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		errBackendTimeout.ServeHTTP(w, r)
	case err != nil:
		serveError(w, r, p.proxy.Logger, err)
	default:
		p.answer(w, waits)
	}
}

func (p *proxyPoll) attempt(ctx context.Context, repeat bool) (answer bool, due time.Time, err error) {
	if !repeat {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, backendTimeout)
		defer cancel()
	}
	var reply *backendReply
	if p.public {
		reply, due, err = p.readPublic(ctx, repeat)
		p.public = reply != nil || err != nil
	}
	if !p.public {
		reply, due, err = p.readPrivate(ctx, repeat)
	}
	switch {
	case err != nil:
		return false, due, err
	case repeat && reply.failed():
		p.keepLastGood(reply)
		return true, due, nil
	}
	p.reply = reply
	return !p.mayWait(repeat), due, nil
}

// readPrivate reads the backend with the poll's own request.
func (p *proxyPoll) readPrivate(ctx context.Context, repeat bool) (reply *backendReply, due time.Time, err error) {
	if err := sleepUntil(ctx, p.lastRead.Add(readSpacing)); err != nil {
		return nil, due, err
	}
	leave, err := p.proxy.private.enter(ctx, p.proxy.maxReads(), repeat)
	if err != nil {
		return nil, due, err
	}
	defer leave()

	wait := ctx
	if repeat {
		var cancel context.CancelFunc
		wait, cancel = context.WithCancel(p.request.Context())
		defer cancel()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(lastReadGrace, cancel) })()
	}
	p.proxy.privateReads.Add(1)
	reply = p.proxy.fetch(wait, p.backend, p.privateRequest())
	p.lastRead, p.cacheStatus = reply.began, "bide; fwd=bypass"
	return reply, reply.due(refreshOr(p.proxy.Refresh, privateRefresh)), nil
}

// privateRequest asks for the whole reply, at once and uncompressed, so that it can be compared.
func (p *proxyPoll) privateRequest() *http.Request {
	req := p.request.Clone(p.request.Context())
	req.Header.Del("If-None-Match")
	req.Header.Del("If-Modified-Since")
	req.Header.Set("Accept-Encoding", "identity")
	deleteItems(req.Header, "Prefer", func(preference string) bool {
		_, waits := parseWait([]string{preference})
		return waits
	})
	return req
}

// keepLastGood ends a hold without passing on the error of a repeat, which the client did not send.
// Its own next request will learn the truth. The error's hint and cookies must not be lost.
func (p *proxyPoll) keepLastGood(failed *backendReply) {
	last := *p.reply
	last.notBefore = failed.notBefore
	if failed.setsCookie() {
		last.header = last.header.Clone()
		last.header["Set-Cookie"] = failed.header["Set-Cookie"]
	}
	p.reply = &last
}

// mayWait reports whether the poll is to be held on its reply. If a poll like it could not be held
// either, it sets the pace.
func (p *proxyPoll) mayWait(repeat bool) bool {
	r, reply := p.request, p.reply
	hasAnyTag := r.Header.Get("If-None-Match") != ""
	switch running := reply.status == http.StatusAccepted && !reply.moved(r); {
	case reply.tag == "" || reply.rest != nil || reply.setsCookie():
		p.pace = p.proxy.pacer.interval()
	case !repeat && time.Until(reply.notBefore) > p.hold:
		p.pace = time.Until(reply.notBefore)
	case p.hold > 0 && hasAnyTag && (running || reply.known(r)):
		if p.retain() {
			return true
		}
		p.pace = p.proxy.pacer.interval()
	case !repeat && !p.public && !reply.known(r) && !reply.moved(r):
		p.pace = p.privatePace(hasAnyTag)
	}
	return false
}

// privatePace is for a private poll that was answered by its first read. Its client's next request
// will cost another, however soon it comes.
func (p *proxyPoll) privatePace(hadTag bool) time.Duration {
	switch refresh := refreshOr(p.proxy.Refresh, privateRefresh); {
	case hadTag:
		// The reply may differ at every read, as one with the time in it does, and the client never rest.
		return min(refresh, privateRefresh)
	case p.hold > 0 && refresh <= privateRefresh && !p.proxy.announced.Load():
		// Only reads will find a change, so an early hold would gain nothing for the read that it costs.
		return refresh / 2
	}
	return 0
}

// retain accounts for the size of a poll that is about to wait, and reports whether there is room.
func (p *proxyPoll) retain() bool {
	if p.reply.known(p.request) {
		bodiless := *p.reply
		bodiless.body, p.reply = nil, &bodiless
	}
	grown := int64(len(p.request.RequestURI)+headerSize(p.request.Header)+p.reply.size()) - p.heldBytes
	p.heldBytes += grown
	return p.proxy.heldBytes.Add(grown) <= maxHeldBytes
}

func (p *proxyPoll) answer(w http.ResponseWriter, waits bool) {
	r, reply, h := p.request, p.reply, w.Header()
	paced := pacedRequestOf(r)
	if !waits {
		p.pace = p.proxy.pacer.interval()
	}
	if p.pace != 0 {
		h.Del("Preference-Applied")
	}
	reply.copyHeader(h)
	h.Add("Cache-Status", p.cacheStatus)
	switch {
	case reply.failure != nil:
		reply.failure.ServeHTTP(w, r)
		return
	case reply.rest != nil:
		paced.noHint()
		reply.writeTo(w, r)
		return
	}

	switch hint := time.Until(reply.notBefore); {
	case reply.status/100 == 2:
		paced.hint(h, max(p.pace, hint))
	case hint > 0:
		setHint(h, hint) // what is left of it
		fallthrough
	default:
		paced.noHint()
	}
	control := []string{"private", "no-cache"}
	if !p.public && reply.forbidsStoring() {
		control = append(control, "no-store")
	}
	h.Set("Cache-Control", strings.Join(control, ", "))
	h.Del("Expires")
	h.Del("Date") // the reply may have waited
	if reply.tag != "" {
		h.Set("Etag", reply.tag)
	}
	reply.writeTo(w, r)
}
