package bidehttp_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

func TestABatchIsHeldUntilAnEndingThatTheClientHasNotSeen(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.store("b", bidehttp.Job[status]{})
		s.advance(1*time.Second, "a", 50)
		s.advance(2*time.Second, "b", 100)
		s.advance(3*time.Second, "a", 70)
		s.advance(5*time.Second, "a", 100)
		const get, wait = "GET /batch?ids=b,a,b", "Prefer: wait=9"
		one := ask(s, get, wait).want(t, 200, 2*time.Second,
			`{"items":{"a":{"percent":50},"b":{"percent":100}},"missing":[]}`)
		ask(s, get, wait).want(t, 200, 0)
		ask(s, get, one.validator()).want(t, 304, 0, "Retry-After: 2")
		ask(s, get, wait, one.validator()).want(t, 200, 3*time.Second, "Retry-After: ")
	})
}

func TestAMissingIdEndsAHoldOnce(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		seen := ask(s, "GET /batch?ids=a,gone", "Prefer: wait=9").want(t, 200, 0, `"missing":["gone"]`).validator()
		ask(s, "GET /batch?ids=a,gone", "Prefer: wait=9", seen).want(t, 304, 9*time.Second)
	})
}

func TestABatchHintsAtItsSoonestJob(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.store("a", bidehttp.Job[status]{ExpectedAt: time.Now().Add(time.Hour)})
		s.store("b", bidehttp.Job[status]{ExpectedAt: time.Now().Add(6 * time.Second)})
		s.store("c", bidehttp.Job[status]{ExpectedAt: time.Now(), Done: true})
		ask(s, "GET /batch?ids=a,b,c").want(t, 200, 0, "Retry-After-Ms: 3000")
	})
}

func TestABatchHasFromOneTo200Ids(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		var ids []string
		for i := range 201 {
			ids = append(ids, fmt.Sprint(i))
		}
		ask(s, "GET /batch?ids="+strings.Join(ids[:200], ",")).want(t, 200, 0)
		ask(s, "GET /batch?ids="+strings.Join(ids, ",")).want(t, 400, 0, "from 1 to 200")
		ask(s, "GET /batch").want(t, 400, 0, `"code":"bad_ids"`)
	})
}

func TestManyJobsCostAboutOneRequestForEachEnding(t *testing.T) {
	for _, jobs := range []int{20, 450} {
		withServer(t, func(t *testing.T, s *server) {
			batch := bidehttp.NewBatch(s.endpoint("/batch"), finished, bide.Policy{})
			var waits sync.WaitGroup
			for i := range jobs {
				id := fmt.Sprint(i)
				s.store(id, bidehttp.Job[status]{})
				endsAt := time.Duration(1+i*20/jobs) * 3 * time.Second // in 20 waves
				time.AfterFunc(endsAt, func() { s.store(id, bidehttp.Job[status]{Value: status{100}, Done: true}) })
				time.AfterFunc(endsAt+time.Millisecond, s.jobs.ChangedAll)
				waits.Go(func() {
					if got, err := batch.Poll(t.Context(), id); err != nil || !finished(got) {
						t.Errorf("job %s: got %v, %v", id, got, err)
					}
				})
			}
			waits.Wait()
			if n, most := int(s.requests.Load()), 22*(1+jobs/200); n > most {
				t.Errorf("%d jobs took %d requests, want at most %d", jobs, n, most)
			}
		})
	}
}

func TestTheWrongURLIsAPermanentError(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		_, notBatch := bidehttp.NewBatch(s.endpoint("/resource/a"), finished, bide.Policy{}).Poll(t.Context(), "a")
		_, notFeed := bide.Poll(t.Context(), bidehttp.Follow[int](s.endpoint("/resource/a")), bide.Policy{})
		_, notHTTP := bide.Poll(t.Context(), bidehttp.Result[int](bidehttp.Endpoint{URL: "jobs.test/a"}), bide.Policy{})
		for _, err := range []error{notBatch, notFeed, notHTTP} {
			if !errors.Is(err, bide.ErrPermanent) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestOneJobsRefusalLeavesTheRestOfItsBatchAlone(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.jobs.Read = func(ctx context.Context, id string) (bidehttp.Job[status], error) {
			if id == "old" {
				return bidehttp.Job[status]{}, &bidehttp.Problem{Status: http.StatusGone}
			}
			return s.read(ctx, id)
		}
		ask(s, "GET /batch?ids=a,old").want(t, 200, 0, `{"items":{"a":{"percent":0}},"missing":["old"]}`)
	})
}

func TestABatchStopsReadingWhenItsClientLeaves(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.afterRead = func() { time.Sleep(time.Second) }
		ask(leavingAfter(2500*time.Millisecond, s), "GET /batch?ids=1,2,3,4,5,6,7,8,9")
		time.Sleep(time.Minute)
		if n := s.reads.Load(); n != 3 {
			t.Errorf("%d reads, want 3", n)
		}
	})
}

func TestAnIdMayHoldAComma(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.store("x,y", bidehttp.Job[status]{Value: status{100}, Done: true})
		got, err := bidehttp.NewBatch(s.endpoint("/batch"), finished, bide.Policy{}).Poll(t.Context(), "x,y")
		if err != nil || !finished(got) {
			t.Errorf("got %v, %v", got, err)
		}
		ask(s, "GET /batch?ids=a%2Cb&id=x,y").want(t, 200, 0, `"a":{`, `"x,y":{`, `"missing":["b"]`)
	})
}

func TestAHeldBatchAsksOnceWhetherEachIdIsAllowed(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		calls := 0
		s.jobs.Allow = func(*http.Request, string) bool { calls++; return true }
		s.store("b", bidehttp.Job[status]{})
		for i := range 5 {
			s.advance(time.Duration(1+i)*time.Second, "a", i)
		}
		ask(s, "GET /batch?ids=a,b", "Prefer: wait=9").want(t, 200, 9*time.Second)
		ask(s, "GET /jobs/a", "Prefer: wait=9").want(t, 200, 9*time.Second)
		if calls != 3 {
			t.Errorf("%d calls, want 3", calls)
		}
	})
}

func TestABatchWithNoConditionIsNeverDone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		batch := bidehttp.NewBatch[status](newServer().endpoint("/batch"), nil, bide.Policy{MaxAttempts: 1})
		if _, err := batch.Poll(t.Context(), "a"); !errors.Is(err, bide.ErrStillRunning) {
			t.Errorf("got %v", err)
		}
	})
}
