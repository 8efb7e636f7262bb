package answer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/openai"
)

const (
	// maxWarmUp is long because a local server first loads its model and then reads the prompt.
	maxWarmUp   = 3 * time.Minute
	maxSilence  = time.Minute // once the text has begun
	maxDuration = 15 * time.Minute
	maxText     = 32 << 10 // bytes; small models can repeat themselves without end
)

var (
	errSilent  = errors.New("it sent nothing")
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

// write adds the model's reply to d.
func (m *Model) write(ctx context.Context, messages []openai.Message, d *draft) error {
	ctx, stop := context.WithTimeoutCause(ctx, maxDuration, errTooSlow)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxWarmUp, func() { cancel(errSilent) })
	defer silence.Stop()
	defer d.end()

	patience := maxWarmUp
	for piece, err := range m.api.Chat(ctx, m.name, messages) {
		if cause := context.Cause(ctx); err != nil && errors.Is(cause, errSilent) {
			return fmt.Errorf("%w for %v", errSilent, patience)
		} else if err != nil {
			return cmp.Or(cause, explain(err))
		}
		if written := d.add(piece); written > maxText {
			return errTooLong
		} else if written > 0 {
			patience = maxSilence
		}
		silence.Reset(patience)
	}
	if d.end() == 0 {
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
