package embed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide/internal/testkit"
)

func endpointFor(server http.HandlerFunc) Embedder {
	return newEndpoint("http://user:password@models.test/v1", "small", "", testkit.Client(server))
}

func reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func data(items string) http.HandlerFunc { return reply(http.StatusOK, `{"data": [`+items+`]}`) }

func inputs(t *testing.T, r *http.Request) []string {
	var request struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		t.Error(err)
	}
	return request.Input
}

// countLetters embeds each text as its numbers of a's and b's.
func countLetters(texts []string) http.HandlerFunc {
	var items []string
	for i, text := range texts {
		a, b := strings.Count(text, "a"), strings.Count(text, "b")
		items = append(items, fmt.Sprintf(`{"index": %d, "embedding": [%d, %d]}`, i, a, b))
	}
	return data(strings.Join(items, ","))
}

func TestEndpointGivesUnitVectorsInOrder(t *testing.T) {
	for name, items := range map[string]string{
		"out of order": `{"index": 1, "embedding": [0, 2]}, {"index": 0, "embedding": [3, 4]}`,
		"no indexes":   `{"embedding": [3, 4]}, {"embedding": [0, 2]}`,
		"base64":       `{"index": 0, "embedding": "AABAQAAAgEA="}, {"index": 1, "embedding": "AAAAAAAAAEA="}`,
	} {
		got, err := endpointFor(data(items)).Embed(t.Context(), []string{"a", "b"})
		if want := "[[0.6 0.8] [0 1]]"; fmt.Sprint(got) != want || err != nil {
			t.Errorf("%s: got %v, %v; want %s", name, got, err, want)
		}
	}
}

func TestEndpointFailures(t *testing.T) {
	const one = `{"embedding": [1, 0]}`
	for _, c := range []struct {
		server    http.HandlerFunc
		want      string
		permanent bool
		wait      time.Duration
	}{
		{server: data(""), want: "0 vectors for 2 texts"},
		{server: reply(200, "null"), want: "0 vectors for 2 texts"},
		{server: data(one), want: "1 vectors for 2 texts"},
		{server: data(one + `, {"embedding": []}`), want: "an empty vector"},
		{server: data(one + `, {"embedding": [0, 0]}`), want: "an empty vector"},
		{server: data(one + `, {"embedding": [1, 2, 3]}`), want: "of 2 and of 3 dimensions"},
		{server: data(one + `, {"index": 2, "embedding": [1, 2]}`), want: "index 2"},
		{server: data(`{"index": 1, "embedding": [1]}, {"index": 1, "embedding": [1]}`), want: "index 1"},
		{server: reply(200, "<html>", "Content-Type", "text/html"), want: "ends in /v1"},
		{server: reply(200, `{"data": [`), want: "not a list of embeddings"},
		{server: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, want: "within 1m0s"},
		{server: reply(502, "Bad\x1b[2J Gateway\n"), want: `502 "Bad\x1b[2J Gateway"`},
		{server: reply(429, `{"error": "slow down"}`), want: `429 "slow down"`},
		{server: reply(429, "", "Retry-After", "2"), want: "429", wait: 2 * time.Second},
		{server: reply(409, `{"error": "locked"}`), want: `409 "locked"`},
		{server: reply(429, "", "Retry-After", "0.25"), want: "429", wait: 250 * time.Millisecond},
		{server: reply(429, "", "Retry-After-Ms", "1500"), want: "429", wait: 1500 * time.Millisecond},
		{server: reply(429, "", "Retry-After", "86400"), want: "429", wait: time.Hour},
		{server: reply(503, "", "Retry-After", "Sat, 01 Jan 2000 00:03:00 GMT"), want: "503", wait: 3 * time.Minute},
		{server: reply(401, `{"error": {"message": "bad key"}}`), want: `"bad key": check the API key`, permanent: true},
		{server: reply(404, `{"detail": "no model"}`), want: `"no model": check --embed-model`, permanent: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			requests := 0
			_, err := endpointFor(func(w http.ResponseWriter, r *http.Request) {
				requests++
				c.server(w, r)
			}).Embed(t.Context(), []string{"a", "b"})
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "password") {
				t.Fatalf("got %v, want %q in it", err, c.want)
			}
			if wait, ok := RetryAfter(err); wait != c.wait || ok != (c.wait > 0) || Permanent(err) != c.permanent {
				t.Errorf("%v: wait %v, permanent %t", err, wait, Permanent(err))
			}
			if requests != 1 {
				t.Errorf("%v: made %d requests", err, requests)
			}
		})
	}
}

func TestEndpointNoticesANewDimension(t *testing.T) {
	vector := "[1, 0]"
	e := endpointFor(func(w http.ResponseWriter, r *http.Request) { data(`{"embedding": `+vector+`}`)(w, r) })
	if _, err := e.EmbedQuery(t.Context(), "a"); err != nil {
		t.Fatal(err)
	}
	vector = "[1, 0, 0]"
	if _, err := e.EmbedQuery(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), "3 dimensions after") {
		t.Errorf("got %v", err)
	}
}

func TestEndpointSplitsWhatIsTooLong(t *testing.T) {
	long := strings.Repeat("aaaa ", 40) + strings.Repeat("b", 200)
	for _, refuse := range []http.HandlerFunc{
		reply(400, `{"error": {"message": "maximum context length exceeded"}}`),
		reply(413, ""),
		reply(500, `{"error": {"message": "input is too large to process"}}`),
	} {
		synctest.Test(t, func(t *testing.T) {
			var accepted string
			var notBefore time.Time
			requests := 0
			e := endpointFor(func(w http.ResponseWriter, r *http.Request) {
				texts := inputs(t, r)
				if time.Now().Before(notBefore) {
					t.Error("a retry came early")
				}
				if requests++; requests%5 == 0 {
					notBefore = time.Now().Add(2 * time.Second)
					reply(429, "", "Retry-After", "2")(w, r)
				} else if slices.ContainsFunc(texts, func(text string) bool { return len(text) > 120 }) {
					refuse(w, r)
				} else {
					accepted += strings.Join(texts, "")
					countLetters(texts)(w, r)
				}
			})
			texts := []string{"a", long, "b", "a"}
			vectors, err := e.Embed(t.Context(), texts)
			if want := "[[1.0 0.0] [0.7 0.7] [0.0 1.0] [1.0 0.0]]"; fmt.Sprintf("%.1f", vectors) != want || err != nil {
				t.Errorf("got %.1f, %v; want %s", vectors, err, want)
			}
			if accepted != strings.Join(texts, "") {
				t.Errorf("the server accepted %q, not each text once", accepted)
			}
			requests = 0
			if query, err := e.EmbedQuery(t.Context(), long); fmt.Sprint(query) != "[1 0]" || err != nil {
				t.Errorf("as a query: got %v, %v; want the vector of its start", query, err)
			}
		})
	}
}

func TestEndpointAdaptsToHowManyItServesAtOnce(t *testing.T) {
	const workers, batches = 8, 10
	for name, c := range map[string]struct {
		slots     int
		takes     time.Duration
		refuses   bool // when it is busy; otherwise it queues
		maxErrors int
	}{
		"one at a time":         {slots: 1, takes: 20 * time.Second},
		"one at a time, slowly": {slots: 1, takes: 50 * time.Second},
		"one, with no queue":    {slots: 1, takes: time.Second, refuses: true, maxErrors: 2 * workers},
		"all at once, slowly":   {slots: workers, takes: 20 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			slots := make(chan struct{}, c.slots)
			var inside, lateCrowds, errs atomic.Int32
			start := time.Now()
			ideal := c.takes * workers * batches / time.Duration(c.slots)
			e := endpointFor(func(w http.ResponseWriter, r *http.Request) {
				defer inside.Add(-1)
				if n := int(inside.Add(1)); n > c.slots+1 && time.Since(start) > ideal/2 {
					lateCrowds.Add(1)
				} else if n > c.slots && c.refuses {
					reply(503, "busy")(w, r)
					return
				}
				slots <- struct{}{}
				time.Sleep(c.takes)
				<-slots
				countLetters(inputs(t, r))(w, r)
			})
			var group sync.WaitGroup
			for range workers {
				group.Go(func() {
					for done := 0; done < batches && errs.Load() < 1000; {
						if _, err := e.Embed(t.Context(), []string{"a"}); err != nil {
							errs.Add(1)
						} else {
							done++
						}
					}
				})
			}
			group.Wait()
			if took := time.Since(start); int(errs.Load()) > c.maxErrors || lateCrowds.Load() > 0 || took > ideal*11/10 {
				t.Errorf("%s: %d errors and %d late requests in a crowd, in %v for %v of work",
					name, errs.Load(), lateCrowds.Load(), took, ideal)
			}
		})
	}
}

func TestEndpointSoonGivesUpSplitting(t *testing.T) {
	requests := 0
	_, err := endpointFor(func(w http.ResponseWriter, r *http.Request) {
		requests++
		reply(400, `{"message": "unknown model"}`)(w, r)
	}).Embed(t.Context(), slices.Repeat([]string{strings.Repeat("a", 1000)}, 64))
	if !Permanent(err) || !strings.Contains(err.Error(), "unknown model") || requests > 11 {
		t.Errorf("got %v after %d requests", err, requests)
	}
}

func TestEndpointReportsCancellationAsSuch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := endpointFor(func(http.ResponseWriter, *http.Request) { cancel() }).Embed(ctx, []string{"a"})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEndpointSendsOnlyTheKeyItWasGiven(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} {
		t.Setenv(name, "ambient")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Key: ambient")
	for key, want := range map[string]string{"": "", "given": "Bearer given"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != want || strings.Contains(fmt.Sprint(r.Header), "ambient") {
				t.Errorf("key %q: sent %v", key, r.Header)
			}
			if r.URL.Path != "/v1/embeddings" {
				t.Errorf("asked for %s", r.URL.Path)
			}
			countLetters(inputs(t, r))(w, r)
		}))
		e := NewEndpoint(server.URL+"/v1", "small", key)
		if _, err := e.EmbedQuery(t.Context(), "a"); err != nil {
			t.Error(err)
		}
		server.Close()
		if _, err := e.EmbedQuery(t.Context(), "a"); Permanent(err) || !strings.Contains(fmt.Sprint(err), "be reached") {
			t.Errorf("with the server gone: got %v", err)
		}
	}
}
