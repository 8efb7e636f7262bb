package testenv

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// HTTP keeps enough connections open for a crowd of goroutines.
var HTTP = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024}}

// A Client calls a service. Its methods that return an error may be called from any goroutine; the
// others end the test instead.
type Client struct {
	URL string
	t   testing.TB
}

// Endpoint returns a path of the service as something to poll.
func (c Client) Endpoint(path string) bidehttp.Endpoint {
	return bidehttp.Endpoint{URL: c.URL + path, Client: HTTP}
}

// Call sends in as JSON, and decodes the reply into out. Either may be nil.
func (c Client) Call(method, path string, in, out any) error {
	var body []byte
	if in != nil {
		body, _ = json.Marshal(in)
	}
	return c.send(method, path, "application/json", body, out)
}

func (c Client) send(method, path, contentType string, body []byte, out any) error {
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", contentType)
	res, err := HTTP.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if err := bidehttp.CheckResponse(res); err != nil {
		return fmt.Errorf("%s %s: %w", method, path, err)
	}
	if body, err = io.ReadAll(res.Body); err != nil || out == nil {
		return err
	}
	if raw, ok := out.(*[]byte); ok {
		*raw = body
		return nil
	}
	return json.Unmarshal(body, out)
}

// Get returns the reply to a GET: decoded, or as it is if V is []byte.
func Get[V any](c Client, path string) (value V) {
	c.t.Helper()
	Check(c.t, c.Call(http.MethodGet, path, nil, &value))
	return value
}

// Form returns the body of an upload.
func Form(name string, content []byte) (contentType string, body []byte) {
	var buffer bytes.Buffer // writes to it cannot fail
	form := multipart.NewWriter(&buffer)
	part, _ := form.CreateFormFile("file", name)
	_, _ = part.Write(content)
	_ = form.Close()
	return form.FormDataContentType(), buffer.Bytes()
}

// TryUpload sends a file, once.
func (c Client) TryUpload(name string, content []byte) (doc document.Document, err error) {
	contentType, body := Form(name, content)
	err = c.send(http.MethodPost, "/documents/", contentType, body, &doc)
	return doc, err
}

// Upload sends a file, and returns its document's id.
func (c Client) Upload(name string, content []byte) string {
	c.t.Helper()
	doc, err := c.TryUpload(name, content)
	Check(c.t, err)
	return doc.ID
}

// Document returns a document's status.
func (c Client) Document(id string) document.Document {
	c.t.Helper()
	return Get[document.Document](c, "/documents/"+id)
}

// TryWait follows a document to its end with the default policy, as any Go client would.
func (c Client) TryWait(id string) (document.Document, error) {
	result := bidehttp.Result[document.Document](c.Endpoint("/documents/" + id + "/result"))
	return bide.Poll(c.t.Context(), result, bide.Policy{})
}

// Wait returns a document once it is processed.
func (c Client) Wait(id string) document.Document {
	c.t.Helper()
	doc, err := c.TryWait(id)
	Check(c.t, err)
	return doc
}

// Find searches by keywords.
func (c Client) Find(words string) []document.Passage {
	c.t.Helper()
	var reply struct{ Chunks []document.Passage }
	query := map[string]any{"query_text": words, "config": map[string]any{"alpha": 0, "top_k": 100}}
	Check(c.t, c.Call(http.MethodPost, "/search/", query, &reply))
	return reply.Chunks
}

// Metric returns a value from /metrics that has no labels.
func (c Client) Metric(name string) float64 {
	c.t.Helper()
	_, rest, _ := strings.Cut(string(Get[[]byte](c, "/metrics")), "\n"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		c.t.Fatalf("/metrics has no %s", name)
	}
	return value
}

// AwaitHeld returns once a server is holding n polls.
func (c Client) AwaitHeld(n int) {
	c.t.Helper()
	Eventually(c.t, fmt.Sprint(n, " polls are held"), func() bool { return c.Metric("bide_polls_held") == float64(n) })
}
