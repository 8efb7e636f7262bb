package openai

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"time"

	"github.com/bide/bide/bidehttp"
)

const (
	// A chat request is retried as OpenAI's own clients do it: twice, and only before the reply has begun.
	chatRetries  = 2
	firstBackoff = time.Second / 2
	maxChatHint  = time.Minute // someone is waiting, so a longer hint is a refusal

	maxEvent = 1 << 20 // bytes; an event holds a few words
)

// The ways in which a reply ends before the model has finished it.
var (
	ErrCutOff      = errors.New("its reply broke off before the end")
	ErrOutOfTokens = errors.New("it ran out of tokens before the end; give it a larger context or output limit")
	ErrFiltered    = errors.New("its content filter stopped the reply")

	errNotChat = errors.New("its reply is not a stream of chat events")
)

// A Message is one turn of a conversation. Its role is "system", "user" or "assistant".
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// A Piece is the next part of a reply. It may be empty, and then shows only that the model is alive.
type Piece struct {
	Text      string
	Reasoning bool // the model sent some, which is left out
}

// Chat yields the model's reply to messages. The last value is an error unless the server said that it is whole.
func (c *Client) Chat(ctx context.Context, model string, messages []Message) iter.Seq2[Piece, error] {
	return func(yield func(Piece, error) bool) {
		res, err := c.startChat(ctx, map[string]any{"model": model, "messages": messages, "stream": true})
		if err == nil {
			defer res.Body.Close()
			err = c.readChat(res.Body, func(piece Piece) bool { return yield(piece, nil) })
		}
		if err != nil {
			yield(Piece{}, err)
		}
	}
}

func (c *Client) startChat(ctx context.Context, request any) (*http.Response, error) {
	for retries := 0; ; retries++ {
		res, err := c.post(ctx, "chat/completions", request)
		wait := firstBackoff << retries
		if p, ok := errors.AsType[*bidehttp.Problem](err); ok && p.RetryAfter > 0 {
			wait = p.RetryAfter
		}
		if err == nil || !Transient(err) || retries == chatRetries || wait > maxChatHint {
			return res, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// readChat passes on each piece until the reply ends or more returns false.
func (c *Client) readChat(stream io.Reader, more func(Piece) bool) error {
	ending := errNotChat
	for data := range events(stream) {
		if string(data) == "[DONE]" {
			return ErrCutOff
		}
		var event struct {
			Error   any
			Choices []struct {
				Delta struct {
					Content, Reasoning string
					ReasoningContent   string `json:"reasoning_content"`
				}
				FinishReason string `json:"finish_reason"`
			}
		}
		if json.Unmarshal(data, &event) != nil {
			break
		}
		if event.Error != nil {
			return c.failedMidway(data)
		}
		ending = ErrCutOff
		if len(event.Choices) == 0 {
			continue
		}
		choice := event.Choices[0]
		if !more(Piece{choice.Delta.Content, choice.Delta.Reasoning+choice.Delta.ReasoningContent != ""}) {
			return nil
		}
		switch choice.FinishReason {
		case "":
		case "length":
			return ErrOutOfTokens
		case "content_filter":
			return ErrFiltered
		case "error", "abort": // from OpenRouter and vLLM
			return ErrCutOff
		default:
			return nil
		}
	}
	return ending
}

// failedMidway reads an event that has the shape of a refusal's body.
func (c *Client) failedMidway(data []byte) error {
	err := c.check(&http.Response{StatusCode: http.StatusInternalServerError, Body: io.NopCloser(bytes.NewReader(data))})
	if p, ok := errors.AsType[*bidehttp.Problem](err); ok {
		return fmt.Errorf("it reported %.300q", p.Detail)
	}
	return err
}

// events yields the data of each server-sent event. It just ends if the stream breaks, since only a finish reason
// tells a whole reply.
func events(stream io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		lines := bufio.NewScanner(stream)
		lines.Buffer(nil, maxEvent)
		var data []byte
		for len(data) <= maxEvent {
			more := lines.Scan()
			if value, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
				data = append(data, bytes.TrimSpace(value)...)
			} else if len(lines.Bytes()) == 0 && len(data) > 0 {
				if !yield(data) {
					return
				}
				data = nil
			}
			if !more {
				return
			}
		}
	}
}
