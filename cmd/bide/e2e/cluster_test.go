package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/answer"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

// A cluster is three replicas behind nginx. The first serves the API only.
type cluster struct {
	testenv.Client
	replicas []*testenv.Server
	database string // its URL
}

func newCluster(t *testing.T, flags ...string) cluster {
	t.Helper()
	flags = slices.Concat(testenv.SharedStorage(t), flags, []string{"--trusted-proxy", "127.0.0.1", "--workers"})
	c := cluster{database: flags[slices.Index(flags, "--database-url")+1]}
	for _, workers := range []string{"0", "2", "2"} {
		c.replicas = append(c.replicas, testenv.Serve(t, slices.Concat(flags, []string{workers})...))
	}
	c.Client = testenv.Nginx(t, c.replicas...)
	return c
}

// hold makes one poll of s and, once that is held, returns a function that waits for its answer.
// That must come before the hold runs out, when the server would read again by itself.
func hold[V any](t *testing.T, s *testenv.Server, src bide.Source[V], version string) func() bide.Reading[V] {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	var r bide.Reading[V]
	answered := make(chan error, 1)
	go func() {
		var err error
		r, err = src(ctx, bide.Query{Version: version, Hold: 25 * time.Second})
		answered <- err
	}()
	s.AwaitHeld(1)
	return func() bide.Reading[V] {
		t.Helper()
		defer cancel()
		testenv.Check(t, <-answered)
		return r
	}
}

func TestAChangeOnOneReplicaWakesAnother(t *testing.T) {
	t.Parallel()
	embed := make(chan struct{})
	c := newCluster(t, testenv.NewEmbedder(t, until(embed)).Flags()...)
	api, worker := c.replicas[0], c.replicas[1]

	cursor := testenv.Get[bidehttp.Page[document.Event]](worker.Client, "/documents/feed").Cursor
	feed := hold(t, api, bidehttp.Follow[document.Event](api.Endpoint("/documents/feed")), cursor)
	id := worker.Upload(testenv.Text(0, 2))
	if items := feed().Value.Items; len(items) != 1 || items[0].Document.ID != id {
		t.Errorf("the feed has %+v", items)
	}

	result := hold(t, api, bidehttp.Result[document.Document](api.Endpoint("/documents/"+id+"/result")), "")
	close(embed)
	if r := result(); !r.Done {
		t.Errorf("the result is %+v", r)
	}
	findOnce(t, c.Client, testenv.Marker(0, 1), id)

	var tags []string
	for _, s := range c.replicas {
		s.Wait(id)
		res, err := testenv.HTTP.Head(s.URL + "/documents/" + id)
		testenv.Check(t, err)
		res.Body.Close()
		tags = append(tags, res.Header.Get("ETag"))
	}
	if tags = slices.Compact(tags); len(tags) != 1 || tags[0] == "" {
		t.Errorf("the replicas' tags are %q", tags)
	}
}

func TestAFreshIDIsFoundOnEveryReplica(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	for n := range 50 {
		name, content := testenv.Text(n, 1)
		id := c.Upload(name, content)
		for _, s := range c.replicas {
			s.Document(id)
		}
		if got := testenv.Get[[]byte](c.Client, "/documents/"+id+"/file"); !slices.Equal(got, content) {
			t.Errorf("%s came back as %.50q", name, got)
		}
	}
}

func TestAnAnswerIsServedByAnyReplicaAndOutlivesItsWriter(t *testing.T) {
	t.Parallel()
	speak := make(chan struct{})
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		until(speak)(r.Context(), nil)
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"At noon"}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		<-t.Context().Done()
	}))
	t.Cleanup(chat.Close)
	c := newCluster(t, "--chat-url", chat.URL+"/v1", "--chat-model", "small")
	writer, reader := c.replicas[0], c.replicas[1]
	c.Wait(c.Upload(testenv.Text(0, 1)))

	var a answer.Answer
	testenv.Check(t, writer.Call(http.MethodPost, "/answers/", answer.Question{Text: testenv.Marker(0, 0)}, &a))
	src := bidehttp.Get(reader.Endpoint("/answers/"+a.ID), func(a answer.Answer) bool { return a.Status.Ended() })
	first, err := src(t.Context(), bide.Query{})
	testenv.Check(t, err)
	next := hold(t, reader, src, first.Version)
	close(speak)
	if text := next().Value.Text; text != "At noon" {
		t.Errorf("the text is %q", text)
	}

	writer.Kill()
	db, err := pgx.Connect(t.Context(), c.database)
	testenv.Check(t, err)
	defer db.Close(t.Context())
	_, err = db.Exec(t.Context(), `UPDATE answers SET saved_at = saved_at - $1`, answer.Abandoned.Microseconds()) // saves waiting
	testenv.Check(t, err)
	if a, err = bide.Poll(t.Context(), src, bide.Policy{}); err != nil || a.ErrorCode != "interrupted" {
		t.Errorf("after its writer died: %+v, %v", a, err)
	}
}

// PostgreSQL takes no NUL and no invalid UTF-8 as text, where SQLite takes both.
func TestOddBytesAreNoFaultOnPostgreSQL(t *testing.T) {
	t.Parallel()
	s := testenv.Serve(t, testenv.SharedStorage(t)...)
	s.Wait(s.Upload(testenv.Text(0, 1)))
	for _, odd := range []string{"%00", "%ff"} {
		for _, path := range []string{"/documents/", "/collections/", "/answers/", "/documents/?collection_id="} {
			if err := s.Call(http.MethodGet, path+odd, nil, nil); !refused(err, http.StatusNotFound) {
				t.Errorf("%s%s: %v", path, odd, err)
			}
		}
	}
	text := testenv.Marker(0, 0) + "\x00"
	for path, field := range map[string]string{"/search/": "query_text", "/answers/": "question"} {
		body := map[string]string{field: text}
		testenv.Check(t, s.Call(http.MethodPost, path, body, nil))
		body["collection_id"] = "\x00"
		if err := s.Call(http.MethodPost, path, body, nil); !refused(err, http.StatusNotFound) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
