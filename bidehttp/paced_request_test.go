package bidehttp_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/internal/testkit"
)

// unchanging returns a resource, and the headers of a poll that it holds for 20 s.
func unchanging() (http.Handler, []string) {
	resource := &bidehttp.Resource[int]{Read: func(context.Context, string) (int, error) { return 1, nil }}
	return resource, []string{"Prefer: wait=20", ask(resource, "GET /").validator()}
}

func TestPacerLeavesNoUploadOnDisk(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	onDisk := func() int {
		files, _ := os.ReadDir(temp)
		return len(files)
	}
	server := httptest.NewServer(new(bidehttp.Pacer).Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if err := r.ParseMultipartForm(1); err != nil || onDisk() != 1 {
			t.Errorf("the handler has %d files, and error %v", onDisk(), err)
		}
	})))
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", "report.txt")
	_, _ = io.WriteString(file, "too long to keep in memory")
	form.Close()
	res, err := http.Post(server.URL, form.FormDataContentType(), &body)
	if err != nil {
		t.Fatal(err)
	}
	res.Body.Close()
	server.Close()
	if onDisk() != 0 {
		t.Error("the upload is still on disk")
	}
}

func TestNestedPacersAllKnowOfAHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outer, inner := &bidehttp.Pacer{MaxHold: 10 * time.Second}, &bidehttp.Pacer{}
		resource, held := unchanging()
		h := outer.Wrap(inner.Wrap(outer.Wrap(resource)))
		wantLoad := func(held int) {
			for _, p := range []*bidehttp.Pacer{outer, inner} {
				if load := p.Load(); load.Serving != 0 || load.Held != held {
					t.Errorf("load is %+v, want %d held and none being served", load, held)
				}
			}
		}
		time.AfterFunc(time.Second, func() { wantLoad(1) })
		ask(h, "GET /", held...).want(t, 304, 10*time.Second, "Retry-After: 0")
		wantLoad(0)

		time.AfterFunc(time.Second, outer.Drain)
		ask(h, "GET /", held...).want(t, 304, time.Second)
		ask(h, "GET /", held...).want(t, 304, 0)
		wantLoad(0)
	})
}

func TestAHoldThatAnInnerPacerRefusesCountsWithNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outer, inner := new(bidehttp.Pacer), &bidehttp.Pacer{MaxHeld: -1}
		resource, held := unchanging()
		ask(outer.Wrap(inner.Wrap(resource)), "GET /", held...).want(t, 304, 0)
		if n := outer.Load().Held; n != 0 {
			t.Errorf("the outer Pacer holds %d requests, want none", n)
		}
	})
}

func TestAPacerKeepsNothingOfAHoldThatHasEnded(t *testing.T) {
	type userKey struct{}
	var user weak.Pointer[[64]byte]
	pacer := new(bidehttp.Pacer)
	synctest.Test(t, func(t *testing.T) {
		resource, held := unchanging()
		ask(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			value := new([64]byte)
			user = weak.Make(value)
			pacer.Wrap(resource).ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), userKey{}, value)))
		}), "GET /", held...).want(t, 304, 20*time.Second)
	})
	runtime.GC()
	if user.Value() != nil {
		t.Error("the request's context is still in memory")
	}
	runtime.KeepAlive(pacer)
}

func TestNestedPacersGiveTheLongerHintOrNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow, quick := &bidehttp.Pacer{Interval: 7 * time.Second}, &bidehttp.Pacer{}
		resource, _ := unchanging()
		final := &bidehttp.Resource[int]{
			Read: func(context.Context, string) (int, error) { return 1, nil },
			Done: func(int) bool { return true },
		}
		ask(slow.Wrap(quick.Wrap(resource)), "GET /").want(t, 200, 0, "Retry-After: 7")
		ask(quick.Wrap(slow.Wrap(resource)), "GET /").want(t, 200, 0, "Retry-After: 7")
		ask(slow.Wrap(quick.Wrap(final)), "GET /").want(t, 200, 0, "Retry-After: ")
	})
}

func TestClientsGiveUpOnADeadBackendBehindAPacer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dead := new(bidehttp.Pacer).Wrap(&bidehttp.Problem{Status: http.StatusServiceUnavailable})
		ctx, cancel := context.WithCancel(t.Context())
		defer time.AfterFunc(time.Hour, cancel).Stop()
		endpoint := bidehttp.Endpoint{URL: "http://jobs.test/", Client: testkit.Client(dead)}
		_, err := bide.Poll(ctx, bidehttp.Get[int](endpoint, nil), bide.Policy{})
		if !errors.Is(err, bide.ErrTooManyErrors) {
			t.Errorf("the wait ended with %v", err)
		}
	})
}

func TestPacerTellsAStreamThatItsClientHasGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		new(bidehttp.Pacer).Wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			<-w.(interface{ CloseNotify() <-chan bool }).CloseNotify() // as gin's Stream does
			if ctx.Err() == nil {
				t.Error("the client is still there")
			}
		})).ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
	})
}

func TestPacerWithANegativeLimitHoldsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resource, held := unchanging()
		for _, pacer := range []*bidehttp.Pacer{{MaxHold: -time.Second}, {MaxHeld: -1}} {
			res := ask(pacer.Wrap(resource), "GET /", held...).want(t, 304, 0, "Preference-Applied: ")
			if hint := res.Header().Get("Retry-After"); hint < "2" {
				t.Errorf("the hint is %q, so the client would come straight back", hint)
			}
		}
	})
}

func TestPacerTakesNoReplyToAClientThatHasGoneForAnAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pacer bidehttp.Pacer
		shed := make(chan struct{}, 1000)
		pacer.Observe = func(e bidehttp.Event) {
			if e.Shed {
				shed <- struct{}{}
			}
		}
		// The backend is hung, but the handler returns as soon as its client gives up.
		h := pacer.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
		for range cap(shed) {
			go func() {
				ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
				defer cancel()
				h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
			}()
			time.Sleep(20 * time.Millisecond)
		}
		time.Sleep(2 * time.Second)
		if len(shed) < 300 {
			t.Errorf("%d of 1000 polls were kept from the hung backend", len(shed))
		}
	})
}

// http.TimeoutHandler answers on one goroutine while the handler goes on in another.
func TestPacerOutsideATimeoutHandler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pacer bidehttp.Pacer
		pacer.Observe = func(bidehttp.Event) {}
		resource, held := unchanging()
		ask(pacer.Wrap(http.TimeoutHandler(resource, time.Second, "")), "GET /", held...).want(t, 503, time.Second)
		synctest.Wait()
		if load := pacer.Load(); load.Serving != 0 || load.Held != 0 {
			t.Errorf("load is %+v", load)
		}
	})
}

func TestPacerBooksNoSlotForAClientThatHasGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := (&bidehttp.Pacer{MaxRate: 1}).Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		gone, cancel := context.WithCancel(t.Context())
		cancel()
		for range 20 {
			h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(gone, "GET", "/", nil))
		}
		if _, hint := pacedCall(h, "GET"); hint > 4*time.Second {
			t.Errorf("the first client that is still there is told to wait %v", hint)
		}
	})
}
