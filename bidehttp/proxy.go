package bidehttp

import (
	"cmp"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A public read serves a crowd and a private one a single client, so the first is worth more.
	publicRefresh  = time.Second
	privateRefresh = 2 * time.Second

	// readSpacing keeps a burst of announcements from becoming a burst of reads.
	readSpacing = minRefresh
)

// A Proxy adds holds, tags and hints to a backend that knows nothing of them: a handler, such as an
// [net/http/httputil.ReverseProxy].
//
// It touches only polls: GETs that send Prefer: wait, as bide's clients do, and GETs that are Public.
// It holds a poll by reading the backend again, every Refresh, until the reply changes. A private
// poll has reads of its own and shares nothing. Public polls share one anonymous read. Any other
// request goes through once, and if it is a write, counts as a change of its path.
//
// It keeps at most 16 MiB of public replies, 128 MiB of held polls' requests and replies, and 1 MiB
// for each read in progress or reply being sent.
//
// The zero Proxy is ready to use, shares nothing, and is safe for concurrent use. Set its fields
// before the first call.
type Proxy struct {
	// Public reports whether a GET's reply is the same for everyone. The backend is then asked with no
	// cookies, client address or context values. The poll is private after all if it has
	// Authorization, or the reply sets a cookie, redirects, refuses, or varies on what was left out.
	Public func(*http.Request) bool

	// Refresh is how often the backend is read while someone waits, and how long a public reply is
	// kept. The default is 1 s for public polls and 2 s for private ones, and the least is 100 ms. If
	// the backend announces its changes, 20 s is enough. If it is negative, only they cause reads.
	Refresh time.Duration

	// MaxReads caps the private polls in the backend at once, and apart from them the public reads.
	// The rest queue, new requests ahead of repeats. The default is 16. If it is negative there is
	// no cap.
	MaxReads int

	// Pacer paces the polls, and caps their holds. Set it to [Pacer.Drain] them at shutdown. The
	// default is a zero Pacer.
	Pacer *Pacer

	// Logger is told why a public path is treated as private, and of failed reads. The default is
	// [slog.Default].
	Logger *slog.Logger

	once    sync.Once
	pacer   *Pacer
	cache   cache[*backendReply] // its topics are paths, and each key begins with one
	private readQueue
	buckets *bucketTable

	heldBytes, publicReads, privateReads atomic.Int64
	announced                            atomic.Bool // the backend is one that announces its changes
}

// ProxyStats says what polls have cost a [Proxy]'s backend. Its [Pacer] has the figures of the polls.
type ProxyStats struct {
	PublicReads, PrivateReads int64 // so far
	Queued                    int   // polls that now wait for their turn to read
}

// Validate reports the fields that are out of bounds. Calling it is optional: such a value counts as
// the nearest bound.
func (p *Proxy) Validate() error { return validateRefresh("Proxy", p.Refresh) }

// Wrap returns a handler that serves from next. Handlers wrapped by one Proxy are taken to be one
// backend. A writer is told from other clients by the request's RemoteAddr.
func (p *Proxy) Wrap(next http.Handler) http.Handler {
	p.once.Do(p.init)
	poll := func(public bool) http.Handler {
		return p.pacer.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			(&proxyPoll{proxy: p, backend: next, public: public}).serve(w, r)
		}))
	}
	public, private := poll(true), poll(false)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, waits := parseWait(r.Header["Prefer"])
		switch repeatable := isPlainGet(r); {
		case repeatable && p.Public != nil && p.Public(r):
			public.ServeHTTP(w, r)
		case repeatable && waits:
			private.ServeHTTP(w, r)
		default:
			p.pass(w, r, next)
		}
	})
}

// isPlainGet reports whether r asks for a whole document, and could be sent again.
func isPlainGet(r *http.Request) bool {
	return r.Method == http.MethodGet && r.ContentLength == 0 &&
		r.Header["Upgrade"] == nil && r.Header["Range"] == nil &&
		!slices.ContainsFunc(r.Header["Accept"], namesEventStream)
}

func namesEventStream(value string) bool {
	return strings.Contains(strings.ToLower(value), "text/event-stream")
}

// Changed announces that the backend would now answer otherwise at a path, for any user or query.
// The path is unescaped, as [net/url.URL.Path] is. If it ends with *, the rest is a prefix.
func (p *Proxy) Changed(path string) {
	p.once.Do(p.init)
	p.announced.Store(true)
	if prefix, ok := strings.CutSuffix(path, "*"); ok {
		p.cache.changedPrefix(prefix)
	} else {
		p.changed(path)
	}
}

// ChangedAll is Changed for every path, as is due when some changes may have been missed.
func (p *Proxy) ChangedAll() { p.Changed("*") }

func (p *Proxy) changed(path string) {
	p.buckets.of(path).changedAt(p.cache.mark())
	p.cache.wake(path)
}

// Stats reports the reads of the backend.
func (p *Proxy) Stats() ProxyStats {
	return ProxyStats{
		PublicReads: p.publicReads.Load(), PrivateReads: p.privateReads.Load(),
		Queued: p.private.waiting() + p.cache.queue.waiting(),
	}
}

func (p *Proxy) init() { p.pacer, p.buckets = cmp.Or(p.Pacer, new(Pacer)), newBucketTable() }

func (p *Proxy) maxReads() int { return cmp.Or(p.MaxReads, defaultMaxReads) }

func (p *Proxy) logger() *slog.Logger { return cmp.Or(p.Logger, slog.Default()) }
