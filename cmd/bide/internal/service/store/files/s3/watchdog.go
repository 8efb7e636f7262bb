package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// maxStall is how long S3 may keep us waiting with no byte moving. A transfer that moves may take any time.
const maxStall = 30 * time.Second

var errStalled = fmt.Errorf("S3 stalled for %v", maxStall)

// A watchdog cancels a request that has stalled.
type watchdog struct {
	timer  *time.Timer
	cancel context.CancelCauseFunc
	cause  func() error
}

func watch(ctx context.Context) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &watchdog{
		timer:  time.AfterFunc(maxStall, func() { cancel(errStalled) }),
		cancel: cancel,
		cause:  func() error { return context.Cause(ctx) },
	}
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// upload counts each read of a request's body as progress.
func (w *watchdog) upload(body io.Reader) io.ReadCloser { return io.NopCloser(upload{body, w}) }

type upload struct {
	body io.Reader
	dog  *watchdog
}

func (u upload) Read(p []byte) (int, error) {
	u.dog.timer.Reset(maxStall)
	return u.body.Read(p)
}

// download counts only the time inside reads of a reply's body, since a slow reader is no fault of S3's.
func (w *watchdog) download(body io.ReadCloser) io.ReadCloser {
	w.timer.Stop()
	return download{body, w}
}

type download struct {
	body io.ReadCloser
	dog  *watchdog
}

func (d download) Read(p []byte) (int, error) {
	d.dog.timer.Reset(maxStall)
	defer d.dog.timer.Stop()
	n, err := d.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(d.dog.cause(), err)
	}
	return n, err
}

func (d download) Close() error {
	defer d.dog.stop()
	return d.body.Close()
}
