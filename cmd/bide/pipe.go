package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"time"
)

// errReaderGone means that nobody reads standard output any more, as after "| head -1".
var errReaderGone = errors.New("the output was closed")

// whileRead returns a context that ends with errReaderGone when out is a pipe that loses its reader.
func whileRead(ctx context.Context, out io.Writer) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if file, ok := out.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 {
			go func() {
				if awaitReaderGone(ctx, file) {
					cancel(errReaderGone)
				}
			}()
		}
	}
	return ctx, func() { cancel(nil) }
}

// writeGrace is how long a write may take once the command has been told to end.
const writeGrace = 500 * time.Millisecond

// unlessBlocked calls write, and abandons it if it is still blocked soon after ctx has ended. A
// write to a full pipe cannot be interrupted.
func unlessBlocked(ctx context.Context, write func() error) error {
	written := make(chan error, 1)
	go func() { written <- write() }()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-written:
		return err
	case <-time.After(writeGrace):
		return context.Cause(ctx)
	}
}

// An impatientWriter does not outlive its context, and drops all that follows a blocked write.
type impatientWriter struct {
	ctx context.Context
	w   io.Writer
	err error
}

func (w *impatientWriter) Write(p []byte) (int, error) {
	if w.err == nil {
		text := bytes.Clone(p)
		w.err = unlessBlocked(w.ctx, func() error {
			_, err := w.w.Write(text)
			return err
		})
	}
	return len(p), w.err
}
