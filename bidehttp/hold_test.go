package bidehttp_test

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

func TestAHoldEndsWhenItsClientLeavesAndLeavesNothingBehind(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		ask(leavingAfter(time.Second, s), "GET /jobs/a", "Prefer: wait=9").want(t, 200, time.Second, "Preference-Applied: ")
		if held, keys := s.pacer.Load().Held, s.jobs.Subscribed(); held != 0 || keys != 0 {
			t.Errorf("%d requests are still held, on %d keys", held, keys)
		}
	})
}

func TestDrainReleasesHoldsThatWaitForARead(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		var clients sync.WaitGroup
		for i := range 40 { // more than may read at once
			s.store(fmt.Sprint(i), bidehttp.Job[status]{})
			clients.Go(func() { ask(s, fmt.Sprint("GET /jobs/", i), "Prefer: wait=9").want(t, 200, time.Second) })
			synctest.Wait()
		}
		s.afterRead = func() { time.Sleep(5 * time.Second) }
		s.jobs.ChangedAll()
		time.Sleep(time.Second)
		s.pacer.Drain()
		clients.Wait()
		time.Sleep(time.Minute)
		if n := s.reads.Load(); n != 40+16 {
			t.Errorf("%d reads, want 40 and the 16 that had begun again", n)
		}
	})
}

func TestANegativeMaxHoldHoldsNothing(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.pacer.MaxHold = -time.Second
		ask(s, "GET /jobs/a", "Prefer: wait=9").want(t, 200, 0, "Preference-Applied: ")
	})
}

func TestAHoldUnderASecondIsStillAHold(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.advance(300*time.Millisecond, "a", 100)
		src := bidehttp.Result[status](s.endpoint("/jobs/a/result"))
		_, err := bide.Poll(t.Context(), src, bide.Policy{Hold: 500 * time.Millisecond})
		if n := s.requests.Load(); err != nil || n != 1 {
			t.Errorf("got %v after %d requests, want 1", err, n)
		}
	})
}
