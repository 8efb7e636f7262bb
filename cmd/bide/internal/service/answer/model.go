package answer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/openai"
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
)

// A Model is a language model behind an OpenAI-style endpoint.
type Model struct {
	name string
	api  *openai.Client
}

// NewModel returns the named model at baseURL, which ends in /v1. The key may be empty.
func NewModel(baseURL, name, apiKey string) *Model {
	return &Model{name, openai.NewClient(baseURL, apiKey, http.DefaultClient)}
}

// write passes each piece of the model's reply to add.
func (m *Model) write(ctx context.Context, q Question, citations []Citation, add func(string)) error {
	ctx, stop := context.WithTimeoutCause(ctx, maxDuration, errTooSlow)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(errSilent) })
	defer silence.Stop()

	written := 0
	for piece, err := range m.api.Chat(ctx, m.name, prompt(q, citations)) {
		if err != nil {
			return cmp.Or(context.Cause(ctx), explain(err))
		}
		silence.Reset(maxSilence)
		if written == 0 {
			piece = strings.TrimLeft(piece, " \n")
		}
		if written += len(piece); written > maxText {
			return errTooLong
		}
		add(piece)
	}
	if written == 0 {
		return errNoText
	}
	return nil
}

// explain words err to follow "The chat model failed: ".
func explain(err error) error {
	if _, refused := errors.AsType[*bidehttp.Problem](err); refused {
		return fmt.Errorf("it answered %.300s", err.Error())
	}
	if errors.Is(err, openai.ErrUnreachable) {
		return fmt.Errorf("it %w", err)
	}
	return err
}
