package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// askFirstAbove is the size from which it pays to hear of a refusal before sending the file.
const askFirstAbove = 1 << 20

// An Upload is a file to send.
type Upload struct {
	File         string // on this machine
	CollectionID string
	Path         string // in the collection; may be empty

	// Meter wraps the file's content at each attempt, to see how much has gone.
	Meter func(content io.Reader, size int64) io.Reader
}

// Upload sends a file. Sending it again after a fault is safe, since the same bytes are the same document.
func (c *Client) Upload(ctx context.Context, up Upload) (doc document.Document, err error) {
	policy := c.retries()
	policy.RequestTimeout = -1
	err = retry(ctx, policy, func(ctx context.Context) error {
		file, err := os.Open(up.File)
		if err != nil {
			return bide.Permanent(err)
		}
		defer file.Close()
		req, err := c.uploadRequest(ctx, up, file)
		if err != nil {
			return bide.Permanent(err)
		}
		_, err = exchange(req, &doc)
		return err
	})
	if p, ok := errors.AsType[*bidehttp.Problem](err); ok && p.Status == http.StatusUnprocessableEntity {
		var failed struct{ Document document.Document }
		if json.Unmarshal(p.Body, &failed) == nil && failed.Document.ID != "" {
			return failed.Document, nil
		}
	}
	return doc, err
}

// uploadRequest streams the file between a multipart head and tail, so that its length is known.
func (c *Client) uploadRequest(ctx context.Context, up Upload, file *os.File) (*http.Request, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var frame bytes.Buffer // writes to it cannot fail
	form := multipart.NewWriter(&frame)
	_ = form.WriteField("collection_id", up.CollectionID)
	if up.Path != "" {
		_ = form.WriteField("path", up.Path)
	}
	_, _ = form.CreateFormFile("file", document.CleanPath(filepath.Base(up.File)))
	head := frame.Len()
	_ = form.Close()

	req, err := c.newRequest(ctx, http.MethodPost, "/documents/", io.MultiReader(
		bytes.NewReader(frame.Bytes()[:head]),
		up.Meter(io.LimitReader(file, info.Size()), info.Size()),
		bytes.NewReader(frame.Bytes()[head:]),
	))
	if err != nil {
		return nil, err
	}
	req.ContentLength = int64(frame.Len()) + info.Size()
	req.Header.Set("Content-Type", form.FormDataContentType())
	if info.Size() > askFirstAbove {
		req.Header.Set("Expect", "100-continue")
	}
	return req, nil
}
