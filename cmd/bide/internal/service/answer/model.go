package answer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

const (
	// maxSilence is long because a local server first loads its model and then reads the prompt.
	maxSilence  = 3 * time.Minute
	maxDuration = 15 * time.Minute
	maxText     = 32 << 10 // bytes; small models can repeat themselves without end
)

var (
	errSilent  = fmt.Errorf("it sent nothing for %v", maxSilence)
	errTooSlow = fmt.Errorf("it had not finished after %v", maxDuration)
	errTooLong = fmt.Errorf("it wrote more than %d KiB", maxText>>10)
	errNoText  = errors.New("its reply held no text")
	errCutOff  = errors.New("it ran out of tokens before the end; give it a larger context or output limit")
	errFilter  = errors.New("its content filter stopped the reply")
)

// A Model is a language model behind an OpenAI-style endpoint.
type Model struct {
	name string
	chat openai.ChatCompletionService
}

// NewModel returns the named model at baseURL, which ends in /v1. The key may be empty.
func NewModel(baseURL, name, apiKey string) *Model {
	// openai.NewClient would send the environment's OPENAI_API_KEY to whatever server this is.
	// A lone service reads no environment. It retries twice, and only before the reply has begun.
	return &Model{name, openai.NewChatCompletionService(option.WithBaseURL(baseURL), option.WithAPIKey(apiKey))}
}

// write passes each piece of the model's reply to add.
func (m *Model) write(ctx context.Context, q Question, citations []Citation, add func(string)) error {
	ctx, stop := context.WithTimeoutCause(ctx, maxDuration, errTooSlow)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(errSilent) })
	defer silence.Stop()

	var res *http.Response
	params := openai.ChatCompletionNewParams{Model: m.name, Messages: prompt(q, citations)}
	stream := m.chat.NewStreaming(ctx, params, option.WithResponseInto(&res))
	defer stream.Close()

	written := 0
	for stream.Next() {
		silence.Reset(maxSilence)
		for _, choice := range stream.Current().Choices {
			piece := choice.Delta.Content
			if written == 0 {
				piece = strings.TrimLeft(piece, " \n")
			}
			if written += len(piece); written > maxText {
				return errTooLong
			}
			if piece != "" {
				add(piece)
			}
			switch choice.FinishReason {
			case "length":
				return errCutOff
			case "content_filter":
				return errFilter
			}
		}
	}
	if err := stream.Err(); err != nil {
		return cmp.Or(context.Cause(ctx), explain(err, res))
	}
	if written == 0 {
		return errNoText
	}
	return nil
}

// explain brings out the endpoint's status and its own words. openai-go leaves the words out of its
// errors, and loses the status too when the body is not shaped like OpenAI's.
func explain(err error, res *http.Response) error {
	if res == nil || res.StatusCode < http.StatusBadRequest {
		return err
	}
	refusal, ok := errors.AsType[*openai.Error](err)
	if !ok || refusal.Message == "" || res.StatusCode == http.StatusUnauthorized { // a 401 may quote the key
		return fmt.Errorf("it answered %s", res.Status)
	}
	return fmt.Errorf("it answered %s: %s", res.Status, shorten(refusal.Message, 300))
}
