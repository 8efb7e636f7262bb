package bidehttp_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide/bidehttp"
)

func pathOf(r *http.Request) string { return r.URL.Path }

// leavingAfter gives h requests whose clients hang up after a time.
func leavingAfter(d time.Duration, h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer time.AfterFunc(d, cancel).Stop()
		h.ServeHTTP(w, r.WithContext(ctx))
	})
}

// sleep is work that takes a time, unless ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A peak is the most calls that were ever in progress at once.
type peak struct {
	mu        sync.Mutex
	now, most int
}

func (p *peak) add(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.now += n
	p.most = max(p.most, p.now)
}

func (p *peak) take() (most int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	most, p.most = p.most, 0
	return most
}

func TestASharedReadSeesNoCallersContextValues(t *testing.T) {
	type userKey struct{}
	resource := &bidehttp.Resource[any]{Read: func(ctx context.Context, _ string) (any, error) {
		return ctx.Value(userKey{}), nil
	}}
	signedIn := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		resource.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), userKey{}, "alice")))
	})
	if body := ask(signedIn, "GET /").Body.String(); body != "null\n" {
		t.Errorf("the read saw %s", body)
	}
}

func TestASharedReadOutlivesTheCallersThatLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads atomic.Int32
		resource := &bidehttp.Resource[string]{Read: func(ctx context.Context, _ string) (string, error) {
			reads.Add(1)
			return "ready", sleep(ctx, 5*time.Second)
		}}
		var clients sync.WaitGroup
		for _, patience := range []time.Duration{time.Second, 2 * time.Second} { // the first begins the read
			clients.Go(func() {
				if took := ask(leavingAfter(patience, resource), "GET /").took; took != patience {
					t.Errorf("a client left after %v, and its handler after %v", patience, took)
				}
			})
			synctest.Wait()
		}
		ask(resource, "GET /").want(t, 200, 5*time.Second, "ready")
		clients.Wait()
		ask(resource, "GET /").want(t, 200, 0, "ready")
		if n := reads.Load(); n != 1 {
			t.Errorf("%d reads, want 1", n)
		}
	})
}

func TestAReadThatHangsOrPanicsFailsItsWaitersAndIsNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resource := new(bidehttp.Resource[int])
		for took, read := range map[time.Duration]func(context.Context, string) (int, error){
			10 * time.Second: func(ctx context.Context, _ string) (int, error) { return 0, sleep(ctx, time.Hour) },
			time.Second:      func(context.Context, string) (int, error) { time.Sleep(time.Second); panic("oops") },
		} {
			resource.Read = read
			var clients sync.WaitGroup
			for range 3 {
				clients.Go(func() { ask(resource, "GET /").want(t, 500, took) })
			}
			clients.Wait()
		}
	})
}

func TestTheCacheIsBounded(t *testing.T) {
	reads, megabyte := 0, strings.Repeat("x", 1<<20)
	resource := &bidehttp.Resource[string]{
		Key:  pathOf,
		Read: func(context.Context, string) (string, error) { reads++; return megabyte, nil },
	}
	for i := range 48 {
		ask(resource, fmt.Sprint("GET /", i%24), "If-None-Match: *")
	}
	if reads < 24+8 {
		t.Errorf("%d reads, so more than 16 values of 1 MiB were kept", reads)
	}
}

func TestALargeValueIsKeptOnlyWhereThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reads := 0
		resource := &bidehttp.Resource[string]{Key: pathOf, Read: func(_ context.Context, key string) (string, error) {
			if reads++; key == "/large" {
				return strings.Repeat("x", 15<<20), nil
			}
			return strings.Repeat("x", 100<<10), nil
		}}
		readsOf := func(paths ...string) int {
			reads = 0
			for _, path := range paths {
				ask(resource, "GET "+path, "If-None-Match: *")
			}
			return reads
		}
		var small []string
		for i := range 40 {
			small = append(small, fmt.Sprint("/", i))
		}
		readsOf(append(small, "/large")...)
		if n := readsOf(small...); n != 0 {
			t.Errorf("the large value evicted %d of 40 others", n)
		}
		time.Sleep(time.Minute)
		if n := readsOf("/large", "/large"); n != 1 {
			t.Errorf("with the others expired, the large value took %d reads, want 1", n)
		}
	})
}

func TestChangedAllWakesAFewReadsAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			reads   peak
			version atomic.Int32
			clients sync.WaitGroup
		)
		resource := &bidehttp.Resource[int32]{Key: pathOf, Read: func(ctx context.Context, _ string) (int32, error) {
			reads.add(1)
			defer reads.add(-1)
			return version.Load(), sleep(ctx, 10*time.Millisecond)
		}}
		seen := ask(resource, "GET /").validator()
		for i := range 320 {
			clients.Go(func() {
				if res := ask(resource, fmt.Sprint("GET /", i), "Prefer: wait=9", seen); res.Code != http.StatusOK {
					t.Errorf("got %d", res.Code)
				}
			})
		}
		time.Sleep(time.Second)
		if most := reads.take(); most != 320 {
			t.Errorf("%d new requests were read at once, want all 320", most)
		}
		version.Add(1)
		resource.ChangedAll()
		clients.Wait()
		if most := reads.take(); most != 16 {
			t.Errorf("%d held requests were read at once, want 16", most)
		}
	})
}
