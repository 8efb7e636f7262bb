package bidehttp

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"
)

// A Limiter refuses requests from any one client beyond a rate, with 429 and a hint. Put it outside
// a [Pacer], so that one greedy client is refused before it can slow the rest.
//
// It remembers about 130,000 busy clients, in a few megabytes. Past that it forgets the quietest
// early, which errs towards letting requests in.
//
// The zero Limiter allows everything. A Limiter is safe for concurrent use. Set its fields before the
// first call.
type Limiter struct {
	// Rate is the requests a second that one client may keep up. The default is no limit.
	Rate float64

	// Burst is how many requests a client that has been quiet may make at once. The default is two
	// seconds' worth of Rate, and at least one. If it is negative there is no burst, which is the same
	// as 1.
	Burst int

	// Key names the client. The default is the peer's address, or its /64 network for IPv6. Behind a
	// proxy, that would be the proxy.
	Key func(*http.Request) string

	// Observe, if set, is called for each refusal, which a Pacer inside the Limiter never sees.
	Observe func(Event)

	once       sync.Once
	epoch      time.Time
	seed       maphash.Seed
	gap, slack time.Duration

	// For each client, by a hash of its key, the time at which it will have paid for its requests. When
	// recent is full it replaces older, so whoever was quiet for a whole generation is forgotten.
	mu            sync.Mutex
	recent, older map[uint64]time.Duration
}

const (
	// limiterGeneration is the most clients in one of the two maps, which then takes about 2 MB.
	limiterGeneration = 1 << 16

	defaultBurstSeconds = 2
)

// Validate reports a setting that is unlikely to be what was meant. A Limiter works without it.
func (l *Limiter) Validate() error {
	if l.Burst > 0 && l.Rate == 0 {
		return fmt.Errorf("bidehttp: Limiter.Burst is %d, and limits nothing unless Rate is above zero", l.Burst)
	}
	return validateRate("Limiter.Rate", l.Rate)
}

// Wrap returns next, limited. Handlers wrapped by one Limiter share each client's allowance.
func (l *Limiter) Wrap(next http.Handler) http.Handler {
	if limited := l.Rate > 0 && !math.IsInf(l.Rate, 1); !limited {
		return next
	}
	l.once.Do(l.init)
	key := l.Key
	if key == nil {
		key = peerNetwork
	}
	detail := fmt.Sprintf(
		"One client may make %g requests a second. Try again after the time in Retry-After.", l.Rate)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var wait time.Duration
		if r.Method != http.MethodOptions { // a browser would hide the refusal of a preflight
			wait = l.take(key(r))
		}
		if wait > 0 {
			l.refuse(w, r, detail, wait)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// refuse stands apart, so that its large frame is not on the stack of every held request.
func (l *Limiter) refuse(w http.ResponseWriter, r *http.Request, detail string, wait time.Duration) {
	refusal := Problem{Status: http.StatusTooManyRequests, Code: "rate_limited", Detail: detail, RetryAfter: wait}
	refusal.ServeHTTP(w, r)
	if l.Observe != nil {
		l.Observe(Event{Request: r, Status: refusal.Status, Shed: true, Hint: wait})
	}
}

func (l *Limiter) init() {
	burst := max(cmp.Or(float64(l.Burst), math.Ceil(defaultBurstSeconds*l.Rate)), 1)
	const year = float64(365 * 24 * time.Hour) // so that absurd settings cannot overflow
	l.gap = time.Duration(min(float64(time.Second)/l.Rate, year))
	l.slack = time.Duration(min((burst-1)*float64(l.gap), year))
	l.epoch, l.seed, l.recent = time.Now(), maphash.MakeSeed(), map[uint64]time.Duration{}
}

// take counts one request, or returns how long the client must wait before it may make one.
func (l *Limiter) take(key string) time.Duration {
	client, now := maphash.String(l.seed, key), time.Since(l.epoch)
	l.mu.Lock()
	defer l.mu.Unlock()
	paid, ok := l.recent[client]
	if !ok {
		paid = l.older[client]
		if len(l.recent) == limiterGeneration {
			l.older, l.recent = l.recent, map[uint64]time.Duration{}
		}
	}
	wait := paid - l.slack - now
	if wait <= 0 {
		paid = max(paid, now) + l.gap
	}
	l.recent[client] = paid
	return wait
}

// peerNetwork names the peer. One IPv6 subscriber has a whole /64 of addresses.
func peerNetwork(r *http.Request) string {
	if strings.Count(r.RemoteAddr, ":") < 2 { // IPv4, which needs no parsing, or a Unix socket
		host, _, _ := strings.Cut(r.RemoteAddr, ":")
		return host
	}
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return r.RemoteAddr // as a middleware left it
	}
	if addr := peer.Addr().Unmap(); addr.Is4() {
		return addr.String()
	}
	return netip.PrefixFrom(peer.Addr(), 64).Masked().String()
}
