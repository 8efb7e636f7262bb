package openai

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide/internal/testkit"
)

func chat(t *testing.T, c *Client) (text string, err error) {
	for piece, err := range c.Chat(t.Context(), "small", nil) {
		if text += piece.Text; err != nil {
			return text, err
		}
	}
	return text, nil
}

func serving(server http.HandlerFunc) *Client {
	return NewClient("http://models.test/v1", "", testkit.Client(server))
}

func TestTheQueryIsKept(t *testing.T) {
	for _, base := range []string{"http://models.test/v1?api-version=1", "http://models.test/v1/?api-version=1"} {
		var asked []string
		c := NewClient(base, "", testkit.Client(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			asked = append(asked, r.URL.RequestURI())
		})))
		_, _ = c.Embed(t.Context(), "small", nil)
		_, _ = chat(t, c)
		if want := "[/v1/embeddings?api-version=1 /v1/chat/completions?api-version=1]"; fmt.Sprint(asked) != want {
			t.Errorf("%s: asked for %v", base, asked)
		}
		if c.Address() != "http://models.test/v1" {
			t.Errorf("%s: the address is %s", base, c.Address())
		}
	}
}

type failingTransport struct{}

func (failingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	return nil, fmt.Errorf("the proxy refused %s", r.URL)
}

func TestNoErrorHoldsASecret(t *testing.T) {
	const (
		key  = "sk-Zq81/Lm4x+Tt0Vv7Rr2Pp9"
		base = "http://me:Hunter2Hunter2@models.test/v1?code=Qq77Ww88Ee99"
	)
	quoting := func(status int, body string) *http.Client {
		return testkit.Client(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}))
	}
	for name, client := range map[string]*http.Client{
		"whole":       quoting(401, `{"error": {"message": "bad key `+key+`"}}`),
		"in a 500":    quoting(500, "Bearer "+key+" at "+base),
		"cut short":   quoting(403, strings.Repeat(".", 288)+key),
		"escaped":     quoting(400, url.QueryEscape(key)),
		"midway":      quoting(200, `data: {"error": "bad key `+key+`"}`+"\n\n"),
		"unreachable": {Transport: failingTransport{}},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := NewClient(base, key, client)
			_, embedErr := c.Embed(t.Context(), "small", nil)
			_, chatErr := chat(t, c)
			said := fmt.Sprint(embedErr, chatErr)
			for _, part := range []string{"Zq81", "Vv7Rr2", "Hunter2", "Qq77"} {
				if strings.Contains(said, part) || !strings.Contains(said, "***") {
					t.Errorf("%s: %s", name, said)
				}
			}
		})
	}
}

func TestOnlyAFinishReasonEndsAReply(t *testing.T) {
	const (
		hello = `data: {"choices":[{"delta":{"content":"Hello"},"finish_reason":null}]}` + "\n\n"
		stop  = `data: {"choices":[{"delta":{"content":"."},"finish_reason":"stop"}]}`
	)
	for _, c := range []struct {
		stream, text string
		err          error
	}{
		{hello + stop + "\n\ndata: [DONE]\n\n", "Hello.", nil},
		{hello + stop, "Hello.", nil},
		{strings.ReplaceAll(": ping\n\nevent: a\ndata:{\"choices\":\ndata: []}\n\n"+hello+stop, "\n", "\r\n"), "Hello.", nil},
		{hello, "Hello", ErrCutOff},
		{hello + "data: [DONE]\n\n", "Hello", ErrCutOff},
		{hello + stop[:30], "Hello", ErrCutOff},
		{hello + "data: " + strings.Repeat("a", 2*maxEvent), "Hello", ErrCutOff},
		{strings.Replace(stop, "stop", "length", 1), ".", ErrOutOfTokens},
		{"<html>", "", errNotChat},
	} {
		text, err := chat(t, serving(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, c.stream) }))
		if text != c.text || !errors.Is(err, c.err) {
			t.Errorf("%.200q: got %q, %v; want %q, %v", c.stream, text, err, c.text, c.err)
		}
	}
}

func TestChatIsRetriedTwice(t *testing.T) {
	for _, c := range []struct {
		status     int
		hint, want string
	}{
		{500, "", "[0s 500ms 1.5s]"},
		{409, "", "[0s 500ms 1.5s]"},
		{429, "1.25", "[0s 1.25s 2.5s]"},
		{429, "3600", "[0s]"},
		{404, "", "[0s]"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var times []time.Duration
			start := time.Now()
			_, err := chat(t, serving(func(w http.ResponseWriter, _ *http.Request) {
				times = append(times, time.Since(start))
				w.Header().Set("Retry-After", c.hint)
				w.WriteHeader(c.status)
			}))
			if fmt.Sprint(times) != c.want || err == nil {
				t.Errorf("%d with the hint %q: asked at %v, and got %v", c.status, c.hint, times, err)
			}
		})
	}
}
