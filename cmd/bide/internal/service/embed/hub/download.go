package hub

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// stallTimeout is how long the hub may send nothing. A slow download may take as long as it needs.
const stallTimeout = 30 * time.Second

// incomplete ends the name of a file that is being written.
const incomplete = ".incomplete"

var errStalled = fmt.Errorf("nothing arrived for %v", stallTimeout)

func (c *Client) urlOf(model, revision, file string) string {
	return c.Endpoint + "/" + model + "/resolve/" + revision + "/" + file
}

// resolve returns the revision to ask for and its commit, which is "main" if a mirror does not tell. Some mirrors
// have only the main branch. A refusal of that is left for the download to report.
func (c *Client) resolve(ctx context.Context, model, pinned, file string) (revision, commit string, err error) {
	if pinned != "" {
		var served bool
		err := c.request(ctx, http.MethodHead, c.urlOf(model, pinned, file), func(resp *http.Response, _ io.Reader) error {
			served = refusal(resp) == nil
			return nil
		})
		if served || err != nil {
			return pinned, pinned, err
		}
	}
	commit = mainBranch
	err = c.request(ctx, http.MethodHead, c.urlOf(model, mainBranch, file), func(resp *http.Response, _ io.Reader) error {
		for ; resp != nil; resp = resp.Request.Response { // back through the redirects
			if told := resp.Header.Get("X-Repo-Commit"); revisionPattern.MatchString(told) {
				commit = told
			}
		}
		return nil
	})
	return mainBranch, commit, err
}

func (c *Client) download(ctx context.Context, url string, file File, path string) error {
	return c.request(ctx, http.MethodGet, url, func(resp *http.Response, body io.Reader) error {
		err := refusal(resp)
		if file.Optional && errors.Is(err, ErrUnavailable) {
			return nil
		} else if err != nil {
			return err
		}
		if file.Peek != nil {
			if body, err = peek(body, file); err != nil {
				return err
			}
		}
		hash := sha256.New()
		var done int64
		body = io.TeeReader(body, writerFunc(func(p []byte) {
			hash.Write(p)
			if done += int64(len(p)); c.Progress != nil {
				c.Progress(file.Name, done, resp.ContentLength)
			}
		}))
		return save(path, body, func() error {
			if sum := hex.EncodeToString(hash.Sum(nil)); file.SHA256 != "" && sum != file.SHA256 {
				return fmt.Errorf("its SHA-256 is %s, not %s: check HF_ENDPOINT and any proxy", sum, file.SHA256)
			}
			return nil
		})
	})
}

// peek shows the start of body to the file's Peek, and returns the whole body.
func peek(body io.Reader, file File) (io.Reader, error) {
	start := recorder{source: body}
	err := file.Peek(&start)
	switch {
	case start.err != nil: // the network's fault, not the file's
		return nil, start.err
	case err != nil:
		return nil, Rejected{fmt.Errorf("%s: %w", file.Name, err)}
	}
	return io.MultiReader(&start.read, body), nil
}

// A recorder keeps what is read through it, and any failure.
type recorder struct {
	source io.Reader
	read   bytes.Buffer
	err    error
}

func (r *recorder) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.read.Write(p[:n])
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

// request asks for a file and hands the response to use, with a body that fails if it stalls.
func (c *Client) request(ctx context.Context, method, url string, use func(*http.Response, io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(errStalled) })
	defer stall.Stop()

	req, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return fmt.Errorf("HF_ENDPOINT is not a URL: %w", err)
	}
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token) // net/http drops it on a redirect to another domain
	}
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return fmt.Errorf("the hub cannot be reached (%w): check the network, HTTPS_PROXY and HF_ENDPOINT", err)
	}
	defer resp.Body.Close()
	body := io.TeeReader(resp.Body, writerFunc(func([]byte) { stall.Reset(stallTimeout) }))
	if err := use(resp, body); err != nil {
		return fmt.Errorf("download %s: %w", req.URL.Redacted(), err)
	}
	return nil
}

func refusal(resp *http.Response) error {
	status := fmt.Sprint(resp.StatusCode, " ", http.StatusText(resp.StatusCode))
	switch {
	case resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%w %s: check the model's name, and HF_TOKEN if it is private", ErrUnavailable, status)
	case resp.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%w %s: check that the name is of a sentence-transformers model in safetensors",
			ErrUnavailable, status)
	case resp.StatusCode != http.StatusOK:
		return fmt.Errorf("%s: try again later", status)
	case strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html"):
		return errors.New("a web page came in its place: check HF_ENDPOINT and any proxy or sign-in page")
	}
	return nil
}

// save writes content to a temporary file and, if check passes that, renames it to path.
func save(path string, content io.Reader, check func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return fmt.Errorf("%w: set HF_HOME to a folder that can be written", err)
	}
	removeAbandoned(filepath.Dir(path))
	f, err := os.CreateTemp(filepath.Dir(path), ".*"+incomplete)
	if err != nil {
		return fmt.Errorf("%w: set HF_HOME to a folder that can be written", err)
	}
	defer os.Remove(f.Name())
	_, err = io.Copy(f, content)
	if err := cmp.Or(err, f.Chmod(0o644), f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := check(); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// removeAbandoned deletes what killed processes left half written. A live download would have stalled by now.
func removeAbandoned(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasSuffix(entry.Name(), incomplete) && time.Since(info.ModTime()) > 2*stallTimeout {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// A writerFunc watches what is written to it.
type writerFunc func([]byte)

func (w writerFunc) Write(p []byte) (int, error) {
	w(p)
	return len(p), nil
}
