package bidehttp_test

import (
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

func TestAFeedIsHeldWhileItHasNoItems(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.publish(2)
		ask(s, "GET /feed", "Prefer: wait=9").want(t, 200, 0, `{"items":[],"cursor":"2","more":false}`)
		ask(s, "GET /feed?after=2").want(t, 200, 0, "Retry-After: 2")
		ask(s, "GET /feed?after=99").want(t, 410, 0, `"code":"cursor_gone"`)

		time.AfterFunc(time.Second, func() { s.publish(4) })
		before := s.reads.Load()
		var crowd sync.WaitGroup
		for range 100 {
			crowd.Go(func() {
				ask(s, "GET /feed?after=2", "Prefer: wait=9").want(t, 200, time.Second, `[3,4,5],"cursor":"5","more":true`)
			})
		}
		crowd.Wait()
		if n := s.reads.Load() - before; n != 1 {
			t.Errorf("waking the crowd took %d reads, want 1", n)
		}
	})
}

func TestASharedFeedIsCachedInPlaceOfHeld(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.feed.Shared = 5 * time.Second
		ask(s, "GET /feed?after=0", "Prefer: wait=9").want(t, 200, 0,
			"Cache-Control: public, max-age=0, s-maxage=5", "Retry-After-Ms: 5000", "Preference-Applied: ")
	})
}

func TestEveryReaderOfASharedLoopSeesEveryItemOnceAndInOrder(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		const total = 500
		feeds := bide.NewGroup(func(path string) bide.Source[bidehttp.Page[int]] {
			return bidehttp.Follow[int](s.endpoint(path))
		}, bide.Policy{})
		var readers sync.WaitGroup
		for _, sloth := range []time.Duration{0, 300 * time.Millisecond, 20 * time.Second} {
			readers.Go(func() {
				seen := 0
				for r, err := range feeds.Watch(t.Context(), "/feed") {
					for _, item := range r.Value.Items {
						if seen++; item != seen {
							t.Errorf("got item %d, want %d", item, seen)
							return
						}
					}
					if err != nil || seen == total {
						break
					}
					time.Sleep(sloth)
				}
				if seen != total {
					t.Errorf("saw %d items", seen)
				}
			})
		}
		synctest.Wait()
		random := rand.New(rand.NewPCG(5, 6))
		for left := total; left > 0; {
			n := min(left, random.IntN(12))
			s.publish(n)
			left -= n
			time.Sleep(time.Duration(random.IntN(2000)) * time.Millisecond)
		}
		readers.Wait()
	})
}

func TestAReaderResumesAndGoesOnAtOnceWhileThereIsMore(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.publish(10)
		start, seen := time.Now(), 0
		for r := range bide.Watch(t.Context(), bidehttp.Follow[int](s.endpoint("/feed")).Since("1"), bide.Relaxed()) {
			if seen += len(r.Value.Items); !r.Value.More {
				break
			}
		}
		if took := time.Since(start); seen != 9 || took != 200*time.Millisecond {
			t.Errorf("saw %d items in %v", seen, took)
		}

		_, err := bide.Poll(t.Context(), bidehttp.Follow[int](s.endpoint("/feed")).Since("99"), bide.Policy{})
		if !errors.Is(err, bidehttp.ErrCursorGone) {
			t.Errorf("got %v", err)
		}
	})
}
