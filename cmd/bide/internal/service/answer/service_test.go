package answer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/openai"
	"github.com/bide/bide/cmd/bide/internal/service/search"
)

type memoryStore struct {
	mu         sync.Mutex
	bodies     map[string][]byte
	savedAt    map[string]time.Time
	down       bool
	losesReply bool // once
}

func (m *memoryStore) SaveAnswer(_ context.Context, id string, body []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.down {
		return errors.New("the store is down")
	}
	m.bodies[id], m.savedAt[id] = body, time.Now()
	return nil
}

func (m *memoryStore) ReplaceAnswer(_ context.Context, id string, old, body []byte) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.down {
		return false, errors.New("the store is down")
	}
	if !bytes.Equal(m.bodies[id], old) {
		return false, nil
	}
	m.bodies[id], m.savedAt[id] = body, time.Now()
	if m.losesReply {
		m.losesReply = false
		return false, errors.New("the connection broke after the commit")
	}
	return true, nil
}

func (m *memoryStore) DeleteAnswer(_ context.Context, id string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.bodies, id)
	return nil
}

func (m *memoryStore) Answer(_ context.Context, id string) ([]byte, time.Time, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.bodies[id] == nil {
		return nil, time.Time{}, document.Refuse(document.NotFound, "gone")
	}
	return m.bodies[id], m.savedAt[id], nil
}

func (m *memoryStore) setDown(down bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.down = down
}

// searchWords finds one passage for each word of the query that is a topic.
func searchWords(_ context.Context, q search.Query) (search.Result, error) {
	var passages []document.Passage
	for page, topic := range []string{"lighthouse", "ferry"} {
		if strings.Contains(q.Text+q.Context, topic) {
			passages = append(passages, document.Passage{
				ID: topic, DocumentID: "d1", Content: "About the " + topic + ".",
				Metadata: document.PassageMetadata{Filename: "coast.pdf", Page: page + 1},
			})
		}
	}
	result := search.Result{Passages: passages, Weak: len(passages) == 0}
	if strings.Contains(q.Text, "outage") {
		result.Weak, result.Warning = true, "keywords only"
	}
	return result, nil
}

// An endpoint is a chat server in memory, so that it can run on a fake clock.
type endpoint struct {
	status int
	reply  func(ctx context.Context, w io.Writer)

	mu     sync.Mutex
	header http.Header
	body   string
}

func (e *endpoint) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	e.mu.Lock()
	e.header, e.body = r.Header, string(body)
	e.mu.Unlock()
	out, in := io.Pipe()
	go func() {
		e.reply(r.Context(), in)
		in.CloseWithError(r.Context().Err())
	}()
	status := max(e.status, http.StatusOK)
	return &http.Response{
		StatusCode: status, Status: fmt.Sprint(status, " ", http.StatusText(status)),
		Header: http.Header{}, Body: out, Request: r,
	}, nil
}

func say(w io.Writer, piece string) error {
	quoted, _ := json.Marshal(piece)
	_, err := fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%s}}]}\n\n", quoted)
	return err
}

// saying writes a piece a second.
func saying(pieces ...string) *endpoint {
	return &endpoint{reply: func(_ context.Context, w io.Writer) {
		for _, piece := range pieces {
			_ = say(w, piece)
			time.Sleep(time.Second)
		}
		fmt.Fprint(w, `data: {"choices":[{"finish_reason":"stop"}]}`+"\n\n")
	}}
}

func silent() *endpoint {
	return &endpoint{reply: func(ctx context.Context, _ io.Writer) { <-ctx.Done() }}
}

func refusing(status int, body string) *endpoint {
	return &endpoint{status: status, reply: func(_ context.Context, w io.Writer) { fmt.Fprint(w, body) }}
}

func newService(e *endpoint) (*Service, *memoryStore) {
	store := &memoryStore{bodies: map[string][]byte{}, savedAt: map[string]time.Time{}}
	var model *Model
	if e != nil {
		model = &Model{"small", openai.NewClient("http://chat.test/v1", "", &http.Client{Transport: e})}
	}
	return NewService(store, searchWords, model, slog.New(slog.DiscardHandler)), store
}

func start(t *testing.T, s *Service, text string, history ...Turn) Answer {
	t.Helper()
	a, err := s.Start(t.Context(), Question{Text: text, History: history}, "http://docs.test")
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// after returns the answer as it stands once d has passed.
func after(t *testing.T, s *Service, id string, d time.Duration) Answer {
	t.Helper()
	synctest.Wait()
	time.Sleep(d)
	synctest.Wait()
	a, err := s.Get(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestTextGrowsAsTheModelWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newService(saying("\n It is", " red [1]."))
		defer s.Close()
		a := start(t, s, "What colour is the lighthouse?")
		want := []Citation{{1, "d1", "coast.pdf", "", 1, 0, "About the lighthouse.", "http://docs.test/documents/d1/file#page=1"}}
		if a.Status != document.Processing || !a.Generated || !slices.Equal(a.Citations, want) {
			t.Errorf("at first: %+v", a)
		}
		if a = after(t, s, a.ID, time.Second/2); a.Text != "It is" || a.Status != document.Processing {
			t.Errorf("midway: %+v", a)
		}
		if a = after(t, s, a.ID, 2*time.Second); a.Text != "It is red [1]." || a.Status != document.Processed {
			t.Errorf("at the end: %+v", a)
		}
	})
}

func TestWithNoModelTheAnswerIsItsPassages(t *testing.T) {
	s, _ := newService(nil)
	a, err := s.Get(t.Context(), start(t, s, "ferry").ID)
	if err != nil || a.Status != document.Processed || a.Generated || a.Text != "" || len(a.Citations) != 1 {
		t.Errorf("got %+v, %v", a, err)
	}
}

func TestWithNoPassagesTheModelIsNotAsked(t *testing.T) {
	s, _ := newService(silent())
	a := start(t, s, "volcanoes")
	if a.Status != document.Processed || a.Generated || a.Citations == nil || !strings.Contains(a.Text, "No passage") {
		t.Errorf("got %+v", a)
	}
}

func TestFollowUps(t *testing.T) {
	s, _ := newService(nil)
	history := []Turn{{User, "Where is the lighthouse?"}, {Assistant, "On the cape [1]."}}
	for question, want := range map[string][]int{
		"How tall is it?":                {1},
		"When does the ferry run?":       {1, 2},
		"When does the night ferry run?": {2, 1}, // a new subject comes first
	} {
		var pages []int
		for _, c := range start(t, s, question, history...).Citations {
			pages = append(pages, c.Page)
		}
		if !slices.Equal(pages, want) {
			t.Errorf("%q cites pages %v, want %v", question, pages, want)
		}
	}
}

func TestRolesAlternateAroundAnUnansweredQuestion(t *testing.T) {
	history := []Turn{{Assistant, "A0"}, {User, "Q1"}, {User, "Q2"}, {Assistant, "A2 [1]"}, {User, "Q3"}}
	got := prompt(Question{Text: "Q4", History: history}, Answer{})[1:]
	want := []openai.Message{
		{Role: User, Content: "Q1\n\nQ2"},
		{Role: Assistant, Content: "A2"},
		{Role: User, Content: "Q3\n\nQuestion: Q4"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAFollowUpIsVouchedForByEarlierTurns(t *testing.T) {
	s, _ := newService(nil)
	for question, want := range map[string]bool{
		"How tall is it?":                      false,
		"Who paid for painting it red again?":  false,
		"When does the night ferry run?":       false,
		"How do I install the printer driver?": true,
	} {
		if a := start(t, s, question, Turn{User, "Where is the lighthouse?"}); a.Weak != want {
			t.Errorf("%q: weak is %t", question, a.Weak)
		}
	}
}

func TestAWeakSearchReachesTheAnswerAndTheModel(t *testing.T) {
	for question, weak := range map[string]bool{"ferry": false, "ferry outage": true} {
		synctest.Test(t, func(t *testing.T) {
			e := saying("No.")
			s, _ := newService(e)
			defer s.Close()
			a := after(t, s, start(t, s, question).ID, time.Minute)
			if a.Weak != weak || (a.Warning != "") != weak || strings.Contains(e.body, "no good match") != weak {
				t.Errorf("%q: got %+v from the prompt %s", question, a, e.body)
			}
		})
	}
}

func TestReasoningIsLeftOutHoweverItIsCut(t *testing.T) {
	for reply, want := range map[string]string{
		"<think>a < b, `so</think>\n\nRed.":        "Red.",
		"<thinking>x</thinking>A<think>y</think>B": "AB",
		"The prompt opened it.</think> Red.":       "Red.",
		"Write `<think>` or\n```\n</think>\n```":   "Write `<think>` or\n```\n</think>\n```",
		"<b>é</b> <<thin":                          "<b>é</b> <<thin",
	} {
		for size := 1; size <= len(reply); size++ {
			var d draft
			for piece := range slices.Chunk([]byte(reply), size) {
				d.add(openai.Piece{Text: string(piece)})
			}
			d.end()
			if got, _ := d.read(); got != want {
				t.Errorf("%q in pieces of %d: got %q", reply, size, got)
			}
		}
	}
}

func TestAnAnswerSaysWhileItThinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newService(saying("<think>Hmm.", "</think>Red."))
		defer s.Close()
		a := after(t, s, start(t, s, "ferry").ID, time.Second/2)
		if !a.Thinking || a.Text != "" {
			t.Errorf("midway: %+v", a)
		}
		if a = after(t, s, a.ID, 2*time.Second); a.Thinking || a.Text != "Red." {
			t.Errorf("at the end: %+v", a)
		}
	})
}

func TestAnotherReplicaCanStopAnAnswer(t *testing.T) {
	for _, erase := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			hungUp := make(chan struct{}, 1)
			s, store := newService(&endpoint{reply: func(ctx context.Context, w io.Writer) {
				_ = say(w, "At")
				<-ctx.Done()
				hungUp <- struct{}{}
			}})
			defer s.Close()
			other := NewService(store, searchWords, nil, s.log)
			id := after(t, s, start(t, s, "ferry").ID, time.Second).ID
			_, err := other.Cancel(t.Context(), id)
			if erase {
				err = errors.Join(err, other.Delete(t.Context(), id))
			}
			time.Sleep(heartbeat + time.Second)
			if err != nil || len(hungUp) == 0 || len(s.writers) > 0 {
				t.Fatalf("got %v, with %d writers left", err, len(s.writers))
			}
			a, err := s.Get(t.Context(), id)
			if erase != document.Refused(err, document.NotFound) || !erase && (a.ErrorCode != codeCanceled || a.Text != "At") {
				t.Errorf("erase %t: got %+v, %v", erase, a, err)
			}
		})
	}
}

func TestASaveThatOnlySeemedToFailIsNoCancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, store := newService(saying("At", " noon."))
		defer s.Close()
		store.losesReply = true
		if a := after(t, s, start(t, s, "ferry").ID, 3*time.Second); a.Status != document.Processed || a.Text != "At noon." {
			t.Errorf("got %+v", a)
		}
	})
}

func TestWhatTheModelIsSent(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} {
		t.Setenv(name, "private")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Key: private")
	synctest.Test(t, func(t *testing.T) {
		e := saying("Tall.")
		s, _ := newService(e)
		defer s.Close()
		a := start(t, s, "How tall is it?", Turn{User, "Where is the lighthouse?"}, Turn{Assistant, "On the cape [4]."})
		after(t, s, a.ID, time.Minute)

		for _, want := range []string{`[1] coast.pdf, page 1\nAbout the lighthouse.`, "On the cape.", "How tall is it?"} {
			if !strings.Contains(e.body, want) {
				t.Errorf("the prompt lacks %q: %s", want, e.body)
			}
		}
		if strings.Contains(fmt.Sprint(e.header), "private") || e.header.Get("Authorization") != "" {
			t.Errorf("credentials were sent: %v", e.header)
		}
	})
}

func TestAFailingModelFailsTheAnswer(t *testing.T) {
	endless := func(piece string, gap time.Duration) *endpoint {
		return &endpoint{reply: func(ctx context.Context, w io.Writer) {
			for ctx.Err() == nil && say(w, piece) == nil {
				time.Sleep(gap)
			}
		}}
	}
	for name, test := range map[string]struct {
		endpoint *endpoint
		want     string
	}{
		"silent":        {silent(), "sent nothing for 3m"},
		"hangs midway":  {&endpoint{reply: func(ctx context.Context, w io.Writer) { _ = say(w, "It"); <-ctx.Done() }}, "nothing for 1m"},
		"only thinks":   {saying("<think>Hmm"), "no text"},
		"empty":         {saying(), "no text"},
		"endless":       {endless(strings.Repeat("la ", 1000), 0), "more than 32 KiB"},
		"trickling":     {endless("a", maxSilence/2), "not finished after 15m"},
		"unknown model": {refusing(404, `{"error":{"message":"model 'small' not found"}}`), "model 'small' not found"},
		"wrong key":     {refusing(401, `{"error":{"message":"bad key"}}`), "401 Unauthorized: bad key."},
		"a proxy's 502": {refusing(502, "<html>"), "502 Bad Gateway"},
		"a bare string": {refusing(400, `{"error":"no such model"}`), "400 Bad Request"},
		"cut off":       {refusing(200, `data: {"choices":[{"finish_reason":"length"}]}`+"\n\n"), "out of tokens"},
		"broken off":    {refusing(200, `data: {"choices":[{"delta":{"content":"It"}}]}`+"\n\n"), "broke off"},
		"filtered":      {refusing(200, `data: {"choices":[{"finish_reason":"content_filter"}]}`+"\n\n"), "filter"},
		"fails midway":  {refusing(200, `data: {"error":"out of memory"}`+"\n\n"), "out of memory"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, _ := newService(test.endpoint)
				defer s.Close()
				a := after(t, s, start(t, s, "ferry").ID, time.Hour)
				if a.Status != document.Failed || a.ErrorCode != codeModel || !strings.Contains(a.ErrorMessage, test.want) {
					t.Errorf("got %s, %s: %s", a.Status, a.ErrorCode, a.ErrorMessage)
				}
			})
		})
	}
}

func TestAnAnswerEndsWhenItsWriterIsGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, store := newService(silent())
		defer s.Close()
		id := start(t, s, "ferry").ID
		if a := after(t, s, id, 2*Abandoned); a.Status != document.Processing {
			t.Errorf("with a slow model and a live writer: %+v", a)
		}
		store.setDown(true)
		if a := after(t, s, id, Abandoned+time.Second); a.ErrorCode != codeInterrupted {
			t.Errorf("with no word from the writer: %+v", a)
		}
	})
}

func TestTheEndIsSavedAfterAShortOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, store := newService(saying("At", " noon."))
		defer s.Close()
		id := start(t, s, "ferry").ID
		store.setDown(true)
		time.Sleep(10 * time.Second)
		store.setDown(false)
		if a := after(t, s, id, 2*time.Second); a.Status != document.Processed || a.Text != "At noon." {
			t.Errorf("got %+v", a)
		}
	})
}

func TestWritersAreBoundedAndInterruptedAtClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newService(silent())
		var id string
		for range maxWriting {
			id = start(t, s, "ferry").ID
		}
		if _, err := s.Start(t.Context(), Question{Text: "ferry"}, ""); !document.Refused(err, document.QueueFull) {
			t.Errorf("one too many: %v", err)
		}
		s.Close()
		if a := after(t, s, id, 0); a.ErrorCode != codeInterrupted {
			t.Errorf("after Close: %+v", a)
		}
	})
}
