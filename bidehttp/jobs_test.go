package bidehttp_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/internal/testkit"
)

// withServer runs a test on a fake clock.
func withServer(t *testing.T, test func(t *testing.T, s *server)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newServer()) })
}

func TestAJobFromStartToSuccess(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		ask(s, "POST /jobs/a").want(t, 202, 0, "Location: http://example.com/jobs/a/result", "Retry-After: 2")
		running := ask(s, "GET /jobs/a/result").want(t, 202, 0, `{"percent":0}`, "Cache-Control: private, no-cache")
		ask(s, "GET /jobs/a").want(t, 200, 0, "Retry-After-Ms: 2000", "Preference-Applied: ")
		ask(s, "POST /jobs/a", running.validator()).want(t, 202, 0)

		s.set("a", bidehttp.Job[status]{Done: true}) // the value is the same, but the ending is a change
		ask(s, "GET /jobs/a/result", running.validator()).want(t, 200, 0,
			"Retry-After: ", "Retry-After-Ms: ", "Bide-Result: final")
		ask(s, "GET /jobs/nope").want(t, 404, 0, `"code":"not_found"`, "Retry-After: ")
	})
}

func TestAFailedJobIsAnEndingApart(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		failure := &bidehttp.Problem{Code: "burnt", Detail: "Use less heat.", Extra: map[string]any{"oven": 3}}
		s.set("a", bidehttp.Job[status]{Failure: failure})
		ask(s, "GET /jobs/a", "Prefer: wait=9").want(t, 200, 0, "Retry-After: ")
		ask(s, "GET /jobs/a/result").want(t, 422, 0,
			"Content-Type: application/problem+json", "Retry-After: ", `"message":"Use less heat."`, `"oven":3`)

		_, err := bide.Poll(t.Context(), bidehttp.Result[status](s.endpoint("/jobs/a/result")), bide.Policy{})
		var p *bidehttp.Problem
		if !errors.As(err, &p) || p.Code != "burnt" || !errors.Is(err, bide.ErrJobFailed) {
			t.Errorf("got %v", err)
		}
	})
}

func TestHintsFollowTheEstimateUnlessTheClientWaits(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.set("a", bidehttp.Job[status]{ExpectedAt: time.Now().Add(9 * time.Second)})
		first := ask(s, "GET /jobs/a").want(t, 200, 0, "Retry-After-Ms: 4500", "Retry-After: 5")
		time.Sleep(7 * time.Second)
		ask(s, "GET /jobs/a", first.validator()).want(t, 304, 0, "Retry-After-Ms: 1000")
		ask(s, "GET /jobs/a", "Prefer: wait=0").want(t, 200, 0, "Retry-After-Ms: 0", "Preference-Applied: wait=0")
	})
}

func TestAnUnchangedPollCostsNoRead(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.afterRead = func() { time.Sleep(time.Millisecond) }
		var crowd sync.WaitGroup
		for range 50 {
			crowd.Go(func() { ask(s, "GET /jobs/a").want(t, 200, time.Millisecond) })
		}
		crowd.Wait()
		ask(s, "GET /jobs/a", ask(s, "GET /jobs/a").validator()).want(t, 304, 0)
		if n := s.reads.Load(); n != 1 {
			t.Errorf("%d reads, want 1", n)
		}
	})
}

func TestTagsAreComparedWeaklyAndInLists(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		weak := ask(s, "GET /jobs/a").Header().Get("ETag")
		strong := strings.TrimPrefix(weak, "W/")
		const match = "If-None-Match: "
		for _, headers := range [][]string{
			{match + weak}, {match + strong}, {match + `"a,b", ` + weak}, {match + `"x"`, match + weak}, {match + "*"},
		} {
			ask(s, "GET /jobs/a", headers...).want(t, 304, 0, "ETag: "+weak, "Retry-After: 2")
		}
		ask(s, "GET /jobs/a", match+strings.TrimSuffix(weak, `"`)+`7"`).want(t, 200, 0)
		ask(s, "GET /resource/a", match+strong, "Prefer: wait=5").want(t, 304, 5*time.Second)
	})
}

func TestATagMeansTheSameAfterARestart(t *testing.T) {
	withServer(t, func(t *testing.T, before *server) {
		seen, after := ask(before, "GET /jobs/a").validator(), newServer()
		ask(after, "GET /jobs/a", seen).want(t, 304, 0)
		after.set("a", bidehttp.Job[status]{Value: status{5}})
		ask(after, "GET /jobs/a", seen).want(t, 200, 0)
	})
}

func TestAJobIsHeldUntilItEnds(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.advance(time.Second, "a", 50)
		s.advance(30*time.Second, "a", 100)
		ask(s, "GET /jobs/a", "Prefer: wait=600").want(t, 200, 25*time.Second, `"percent":50`, "Preference-Applied: wait=25")
		ask(s, "POST /jobs/a", "Prefer: wait=9").want(t, 200, 5*time.Second, `"percent":100`, "Preference-Applied: wait=9")
	})
}

func TestPreferAsClientsSpellIt(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		for prefer, want := range map[string]time.Duration{
			"WAIT = 3": 3, `wait="3"`: 3, "respond-async, wait=3, wait=9": 3, "modes=snapshot,delta;wait=3": 3,
			"wait=99999999999999999999": 25, "wait=-1": 0, "wait=soon": 0, "wait": 0, "await=3": 0,
		} {
			ask(s, "GET /jobs/a", "Prefer: "+prefer).want(t, 200, want*time.Second)
		}
	})
}

func TestAResourceIsHeldUntilItDiffers(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		first := ask(s, "GET /resource/a", "Prefer: wait=9").want(t, 200, 0)
		s.advance(time.Second, "a", 0) // announced, but the same
		s.advance(2*time.Second, "a", 100)
		last := ask(s, "GET /resource/a", "Prefer: wait=9", first.validator()).want(t, 200, 2*time.Second)
		ask(s, "GET /resource/a", "Prefer: wait=9", last.validator()).want(t, 304, 0, "Retry-After: ")
	})
}

func TestAChangeBetweenTheReadAndTheWaitIsHeard(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.afterRead = func() {
			s.afterRead = func() {}
			s.set("a", bidehttp.Job[status]{Done: true})
		}
		ask(s, "GET /jobs/a/result", "Prefer: wait=9").want(t, 200, 0)
	})
}

func TestAChangeThatNobodyAnnouncedIsLateNotLost(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		time.AfterFunc(time.Second, func() { s.store("a", bidehttp.Job[status]{Done: true}) })
		ask(s, "GET /jobs/a/result", "Prefer: wait=25").want(t, 200, 20*time.Second)

		s.store("b", bidehttp.Job[status]{})
		time.AfterFunc(time.Second, func() { s.store("b", bidehttp.Job[status]{Done: true}) })
		time.AfterFunc(2*time.Second, s.jobs.ChangedAll)
		ask(s, "GET /jobs/b/result", "Prefer: wait=25").want(t, 200, 2*time.Second)
	})
}

func TestAJobThatIsNotAllowedDoesNotExist(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.jobs.Allow = func(r *http.Request, id string) bool { return r.Header.Get("Owns") == id }
		seen := ask(s, "GET /jobs/a", "Owns: a").want(t, 200, 0).validator()
		ask(s, "GET /jobs/a", seen).want(t, 404, 0)
		ask(s, "GET /batch?ids=a").want(t, 200, 0, `{"items":{},"missing":["a"]}`)
	})
}

func TestAFailedCheckOfAccessIsNoRefusal(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		verdicts := map[string]error{"b": bidehttp.ErrNotFound, "c": errors.New("the directory is down")}
		s.jobs.Authorize = func(_ *http.Request, id string) error { return verdicts[id] }
		s.store("b", bidehttp.Job[status]{})
		ask(s, "GET /jobs/b").want(t, 404, 0)
		ask(s, "GET /jobs/c").want(t, 500, 0)
		ask(s, "GET /batch?ids=a,b").want(t, 200, 0, `"missing":["b"]`)
		ask(s, "GET /batch?ids=a,c").want(t, 500, 0)
	})
}

func TestAFailedReadIsLoggedNotShownOrKept(t *testing.T) {
	var log strings.Builder
	withServer(t, func(t *testing.T, s *server) {
		s.jobs.Logger = slog.New(slog.NewTextHandler(&log, nil))
		s.jobs.Read = func(context.Context, string) (job bidehttp.Job[status], _ error) {
			s.jobs.Read = s.read
			return job, errors.New("the password is wrong")
		}
		if body := ask(s, "GET /batch?ids=a").want(t, 500, 0).Body.String(); strings.Contains(body, "password") ||
			!strings.Contains(log.String(), "password") {
			t.Errorf("sent %s and logged %s", body, &log)
		}
		ask(s, "GET /jobs/a").want(t, 200, 0)
	})
}

func TestAWaitingClientNeedsOneRequestForEach25Seconds(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		for i := 1; i <= 10; i++ {
			s.advance(time.Duration(i)*9*time.Second, "a", 10*i)
		}
		start := time.Now()
		req, _ := http.NewRequest(http.MethodPost, "http://jobs.test/jobs/a", nil)
		job, err := bidehttp.Start(testkit.Client(s), req)
		if err != nil {
			t.Fatal(err)
		}
		got, err := bide.Poll(t.Context(), bidehttp.Result[status](job), bide.Policy{})
		if polls := s.requests.Load() - 1; err != nil || !finished(got) || time.Since(start) != 90*time.Second || polls != 4 {
			t.Errorf("got %v, %v after %v and %d polls", got, err, time.Since(start), polls)
		}
	})
}

func TestARestartCostsHeldClientsNoErrorAndNoChange(t *testing.T) {
	withServer(t, func(t *testing.T, old *server) {
		var current atomic.Pointer[server]
		current.Store(old)
		e := bidehttp.Endpoint{URL: "http://jobs.test/jobs/a/result", Client: testkit.Client(
			http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) }),
		)}
		var (
			clients sync.WaitGroup
			mu      sync.Mutex
			hints   = map[time.Duration]int{} // by tenth of a second
		)
		policy := bide.Policy{MaxErrors: 1, Observe: func(a bide.Attempt) {
			mu.Lock()
			defer mu.Unlock()
			if a.N == 1 && a.Latency == 5*time.Second {
				hints[a.After.Truncate(100*time.Millisecond)]++
			}
		}}
		for range 200 {
			clients.Go(func() {
				if got, err := bide.Poll(t.Context(), bidehttp.Result[status](e), policy); err != nil || !finished(got) {
					t.Errorf("got %v, %v", got, err)
				}
			})
		}
		time.Sleep(5 * time.Second)
		restarted := newServer()
		restarted.advance(time.Millisecond, "a", 100)
		current.Store(restarted)
		old.pacer.Drain()
		clients.Wait()

		released := 0
		for _, n := range hints {
			released += n
		}
		if released != 200 || len(hints) < 10 {
			t.Errorf("%d were released at once, with hints %v", released, hints)
		}
	})
}

func TestAnotherServersProblemIsNotPassedOn(t *testing.T) {
	withServer(t, func(t *testing.T, upstream *server) {
		relay := &bidehttp.Resource[status]{Read: func(ctx context.Context, _ string) (status, error) {
			got, err := bide.Poll(ctx, bidehttp.Result[status](upstream.endpoint("/jobs/nope")), bide.Policy{})
			if !errors.Is(err, bidehttp.ErrNotFound) {
				t.Errorf("got %v", err)
			}
			return got, err
		}}
		ask(relay, "GET /").want(t, 500, 0)
		ask(http.HandlerFunc(upstream.jobs.ServeStatus), "GET /no/wildcard").want(t, 500, 0)
	})
}

func TestLocationCanBeFollowedBehindAProxy(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		for want, headers := range map[string][]string{
			"https://example.com/jobs/a/result":   {"X-Forwarded-Proto: https"},
			"https://tea.test:8443/jobs/a/result": {"X-Forwarded-Proto: https, http", "X-Forwarded-Host: tea.test:8443"},
			"/jobs/a/result":                      {"X-Forwarded-For: 192.0.2.7"}, // the scheme is not known
		} {
			ask(s, "POST /jobs/a", headers...).want(t, 202, 0, "Location: "+want)
		}
	})
}

func TestAJobThatHasStartedIsAcceptedThoughItsRequestHasEnded(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.afterRead = func() { time.Sleep(time.Second) }
		ask(leavingAfter(0, s), "POST /jobs/a", "Prefer: wait=9").want(t, 202, time.Second)
	})
}

func TestAHandlerWithNoReadAnswers500(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ask(new(bidehttp.Resource[int]), "GET /").want(t, 500, 0)
		ask(new(bidehttp.Feed[int]), "GET /").want(t, 500, 0)
		ask(http.HandlerFunc(new(bidehttp.Jobs[int]).ServeBatch), "GET /?ids=a").want(t, 500, 0)
	})
}

func TestAFailureThatListsErrorsIsStillAFailedJob(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		failure := &bidehttp.Problem{Detail: "Two rows are wrong.", Extra: map[string]any{"errors": []int{3, 8}}}
		s.set("a", bidehttp.Job[status]{Failure: failure})
		_, err := bide.Poll(t.Context(), bidehttp.Result[status](s.endpoint("/jobs/a/result")), bide.Policy{})
		if !errors.Is(err, bide.ErrJobFailed) || len(failure.Extra) != 1 {
			t.Errorf("got %v, and the failure now has %v", err, failure.Extra)
		}
	})
}

func TestOnlyTheClientsOwnCancelingGoesUnlogged(t *testing.T) {
	var log strings.Builder
	withServer(t, func(t *testing.T, s *server) {
		s.jobs.Logger = slog.New(slog.NewTextHandler(&log, nil))
		gone, leave := context.WithCancel(t.Context())
		leave()
		s.jobs.ID = func(*http.Request) string { return "a" }
		s.jobs.ServeStatus(httptest.NewRecorder(), httptest.NewRequestWithContext(gone, http.MethodGet, "/", nil))
		if log.Len() > 0 {
			t.Errorf("for a client that left, logged %s", &log)
		}
		s.jobs.Read = func(context.Context, string) (job bidehttp.Job[status], _ error) { return job, context.Canceled }
		if ask(s, "GET /jobs/a").want(t, 500, 0); log.Len() == 0 {
			t.Error("a 500 was sent and nothing logged")
		}
	})
}
