package bidehttp_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bide/bide/bidehttp"
)

func TestRefreshFindsChangesThatNobodyAnnounces(t *testing.T) {
	for refresh, want := range map[time.Duration]time.Duration{
		0: 20 * time.Second, time.Second: 3 * time.Second, 5: 2600 * time.Millisecond, -1: 25 * time.Second,
	} {
		withServer(t, func(t *testing.T, s *server) {
			s.jobs.Refresh, s.resource.Refresh, s.feed.Refresh = refresh, refresh, refresh
			time.AfterFunc(2550*time.Millisecond, func() {
				s.store("a", bidehttp.Job[status]{Value: status{100}, Done: true})
				s.mu.Lock()
				defer s.mu.Unlock()
				s.items++
			})
			seen := ask(s, "GET /resource/a").validator()
			var clients sync.WaitGroup
			for _, path := range []string{"/resource/a", "/jobs/a/result", "/batch?ids=a", "/feed?after=0"} {
				for range 5 {
					clients.Go(func() {
						if res := ask(s, "GET "+path, "Prefer: wait=25", seen); res.took != want {
							t.Errorf("with Refresh %v, %s took %v, want %v", refresh, path, res.took, want)
						}
					})
				}
			}
			clients.Wait()
			if n := s.reads.Load(); refresh == time.Second && n != 3*4 {
				t.Errorf("%d reads, want one a second for each of 3 handlers", n)
			}
		})
	}
}

func TestValidateNamesTheFieldAndTheBound(t *testing.T) {
	s := newServer()
	for want, handler := range map[string]interface{ Validate() error }{
		"Resource.Read is nil":                           new(bidehttp.Resource[int]),
		"Jobs.Refresh is 5ns; it must be at least 100ms": &bidehttp.Jobs[status]{Read: s.read, Refresh: 5},
		"Feed.Shared is 1ms; it must be at least 1s":     &bidehttp.Feed[int]{Read: s.readFeed, Shared: time.Millisecond},
		"<nil>": &bidehttp.Jobs[status]{Read: s.read, Refresh: -1, MaxReads: -1},
	} {
		if got := fmt.Sprint(handler.Validate()); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAReadsContextEndsWhenItReturns(t *testing.T) {
	var ended func() error
	score := &bidehttp.Resource[int]{Read: func(ctx context.Context, _ string) (int, error) {
		ended = ctx.Err
		return 1, nil
	}}
	if ask(score, "GET /"); ended() == nil {
		t.Error("the context, and its timer, outlived the read")
	}
}
