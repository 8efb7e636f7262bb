package curl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bide/bide"
)

// maxHeaderBytes is what Go's own server accepts.
const maxHeaderBytes = http.DefaultMaxHeaderBytes

// A HeaderCommand is a shell command that prints header lines, such as one with a token that expires.
type HeaderCommand struct {
	Line   string
	Stderr io.Writer

	mu     sync.Mutex
	header http.Header
	runs   int
}

// Prepare runs the command for the first time, where no request's timeout cuts it short.
func (c *HeaderCommand) Prepare(ctx context.Context) error {
	_, _, err := c.after(ctx, 0)
	return err
}

// after returns the headers of a later run than the given one. So requests that are refused
// together share one run.
func (c *HeaderCommand) after(ctx context.Context, stale int) (header http.Header, run int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.runs == stale {
		if header, err = c.run(ctx); err != nil {
			return nil, 0, fmt.Errorf("--header-cmd: %w", err)
		}
		c.header, c.runs = header, c.runs+1
	}
	return c.header, c.runs, nil
}

func (c *HeaderCommand) run(ctx context.Context) (http.Header, error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", c.Line)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(ctx, "cmd", "/C", c.Line)
	}
	var out cappedBuffer
	cmd.Stdout, cmd.Stderr = &out, c.Stderr
	cmd.WaitDelay = time.Second // an agent that it leaves running may keep the pipe open
	err := cmd.Run()
	switch {
	case len(out) > maxHeaderBytes:
		return nil, errTooLong
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return nil, err
	}
	lines := slices.DeleteFunc(strings.Split(string(trimBOM(out)), "\n"),
		func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(lines) == 0 {
		return nil, errors.New("it printed no header")
	}
	return Header(lines)
}

var errTooLong = fmt.Errorf("it printed over %d MiB", maxHeaderBytes>>20)

type cappedBuffer []byte

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if *b = append(*b, p...); len(*b) > maxHeaderBytes {
		return 0, errTooLong
	}
	return len(p), nil
}

// Transport returns next with the command's headers added for one origin. After a 401 from there,
// it runs the command again and repeats the request once.
func (c *HeaderCommand) Transport(origin string, next http.RoundTripper) http.RoundTripper {
	return &transport{c, origin, next}
}

type transport struct {
	command *HeaderCommand
	origin  string
	next    http.RoundTripper
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if Origin(req.URL) != t.origin {
		return t.next.RoundTrip(req)
	}
	res, run, err := t.send(req.Clone(req.Context()), 0)
	if err != nil || res.StatusCode != http.StatusUnauthorized {
		return res, err
	}
	res.Body.Close()
	again := req.Clone(req.Context())
	if req.GetBody != nil {
		if again.Body, err = req.GetBody(); err != nil {
			return nil, bide.Permanent(err)
		}
	}
	res, _, err = t.send(again, run)
	return res, err
}

func (t *transport) send(req *http.Request, stale int) (*http.Response, int, error) {
	header, run, err := t.command.after(req.Context(), stale)
	if err != nil {
		return nil, 0, err
	}
	maps.Copy(req.Header, header)
	res, err := t.next.RoundTrip(req)
	return res, run, err
}

// CloseIdleConnections serves [http.Client.CloseIdleConnections].
func (t *transport) CloseIdleConnections() { (&http.Client{Transport: t.next}).CloseIdleConnections() }

// Origin returns a URL's scheme, host and port, spelled one way.
func Origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return strings.ToLower(u.Scheme + "://" + u.Hostname() + ":" + port)
}
