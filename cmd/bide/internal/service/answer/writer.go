package answer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// errTakenAway means that an answer was canceled or deleted while it was being written.
var errTakenAway = errors.New("the answer is no longer wanted")

// A writer saves one answer as the model writes it.
type writer struct {
	*Service
	answer Answer
	saved  []byte // what the store has, as far as is known
}

// write runs the model to its end. Saving goes on beside it, so a slow store never stalls the stream.
func (w *writer) write(q Question) {
	ctx, cancel := context.WithCancel(w.life)
	defer cancel()
	var d draft
	ended := make(chan error)
	messages := prompt(q, w.answer)
	go func() { ended <- w.model.write(ctx, messages, &d) }()

	ticker := time.NewTicker(saveEvery)
	defer ticker.Stop()
	for savedAt := time.Now(); ; {
		select {
		case <-ticker.C:
			text, thinking := d.read()
			if text == w.answer.Text && thinking == w.answer.Thinking && time.Since(savedAt) < heartbeat {
				continue
			}
			w.answer.Text, w.answer.Thinking, savedAt = text, thinking, time.Now()
			if errors.Is(w.save(ctx), errTakenAway) { // the next save makes up for any other failure
				cancel()
				<-ended
				return
			}
		case err := <-ended:
			w.answer.Text, w.answer.Thinking = d.read()
			w.finish(err)
			return
		}
	}
}

func (w *writer) finish(err error) {
	switch {
	case err == nil:
		w.answer.Status = document.Processed
	case w.life.Err() != nil:
		w.answer.interrupt()
	default:
		w.log.Warn("the chat model failed", "answer", w.answer.ID, "error", err)
		w.answer.fail(codeModel, fmt.Sprintf(
			"The chat model failed: %v. Check that it is running, and the server's --chat-url and --chat-model.",
			err))
	}
	// Readers give an unsaved answer up as abandoned, so there is no use in trying for longer.
	for giveUp := time.Now().Add(Abandoned); ; time.Sleep(time.Second) {
		if err = w.save(context.Background()); err == nil || errors.Is(err, errTakenAway) {
			return
		}
		if w.life.Err() != nil || time.Now().After(giveUp) {
			w.log.Error("cannot save an answer", "answer", w.answer.ID, "error", err)
			return
		}
	}
}

// save replaces only what this writer saved last, so that it never undoes a cancel or a delete on another replica.
func (w *writer) save(ctx context.Context) error {
	body, err := json.Marshal(w.answer)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	for {
		if replaced, err := w.store.ReplaceAnswer(ctx, w.answer.ID, w.saved, body); err != nil {
			return err
		} else if replaced {
			w.saved = body
			return nil
		}
		stored, storedBody, _, err := w.load(ctx, w.answer.ID)
		if document.Refused(err, document.NotFound) || err == nil && stored.Status.Ended() {
			return errTakenAway
		} else if err != nil {
			return err
		}
		w.saved = storedBody // a save that seemed to fail went through
	}
}
