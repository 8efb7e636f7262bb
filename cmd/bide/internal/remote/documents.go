package remote

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

const pageSize = 1000 // the most that the service gives

// A Filter chooses documents. The zero Filter chooses all but earlier versions.
type Filter struct {
	CollectionID string
	Path         string // of a file or a folder, clean
	OnlyFailed   bool
	OnlyNoPath   bool
	AllVersions  bool
}

var nextPage = regexp.MustCompile(`<(\?[^>]*)>; *rel="next"`)

// Documents returns the documents that f chooses, newest first.
func (c *Client) Documents(ctx context.Context, f Filter) (all []document.Document, err error) {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	if f.CollectionID != "" {
		query.Set("collection_id", f.CollectionID)
	}
	if f.Path != "" {
		query.Set("path", f.Path)
	}
	if f.OnlyFailed {
		query.Set("status", string(document.Failed))
	}
	if f.OnlyNoPath {
		query.Set("no_path", "true")
	}
	if f.AllVersions {
		query.Set("versions", "all")
	}
	for page := "?" + query.Encode(); ; {
		var docs []document.Document
		header, err := c.call(ctx, http.MethodGet, "/documents/"+page, nil, &docs)
		if err != nil {
			return nil, err
		}
		// A server that knows no paths gives everything, and what is listed may be about to be deleted.
		all = append(all, slices.DeleteFunc(docs, func(d document.Document) bool {
			return f.Path != "" && !document.Within(d.Path, f.Path)
		})...)
		next := nextPage.FindStringSubmatch(header.Get("Link"))
		if next == nil {
			return all, nil
		}
		page = next[1]
	}
}

// Document returns a document by its id.
func (c *Client) Document(ctx context.Context, id string) (doc document.Document, err error) {
	err = c.Call(ctx, http.MethodGet, documentPath(id), nil, &doc)
	return doc, err
}

// Batch returns a group that follows documents to their end. It hears of progress after hold at the latest.
func (c *Client) Batch(hold time.Duration) *bide.Group[string, document.Document] {
	policy := c.retries()
	policy.Hold, policy.RequestTimeout = hold, 0
	return bidehttp.NewBatch(c.Endpoint("/documents/status"),
		func(d document.Document) bool { return d.Status.Ended() }, policy)
}

// Move gives a document, with its other versions, another path.
func (c *Client) Move(ctx context.Context, id, to string) (doc document.Document, err error) {
	err = c.Call(ctx, http.MethodPost, documentPath(id)+"/move", map[string]string{"path": to}, &doc)
	return doc, err
}

// Restore makes a document the latest version at its path.
func (c *Client) Restore(ctx context.Context, id string) (doc document.Document, err error) {
	err = c.Call(ctx, http.MethodPost, documentPath(id)+"/restore", nil, &doc)
	return doc, err
}

// Retry runs a failed document again, and with reread a processed one too.
func (c *Client) Retry(ctx context.Context, id string, reread bool) (doc document.Document, err error) {
	err = c.Call(ctx, http.MethodPost, documentPath(id)+"/retry?reread="+strconv.FormatBool(reread), nil, &doc)
	if Refused(err, document.Conflict) { // an attempt whose answer was lost may have done it
		if now, err := c.Document(ctx, id); err == nil && now.Status == document.Processed && now.ReplacedAt == nil {
			return now, nil
		}
	}
	return doc, err
}

// Delete deletes a document. One that is gone already is no error.
func (c *Client) Delete(ctx context.Context, id string) error {
	if err := c.Call(ctx, http.MethodDelete, documentPath(id), nil, nil); !Refused(err, document.NotFound) {
		return err
	}
	return nil
}

// Refused reports whether err is the service's refusal for the given reason.
func Refused(err error, reason document.Reason) bool {
	p, ok := errors.AsType[*bidehttp.Problem](err)
	return ok && p.Code == string(reason)
}

func documentPath(id string) string { return "/documents/" + url.PathEscape(id) }
