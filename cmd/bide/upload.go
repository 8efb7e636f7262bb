package main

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
	"sync"

	"github.com/spf13/cobra"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/remote"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

const (
	parallelUploads = 4

	// restartErrors lets an upload outlast two minutes or so of a server's absence.
	restartErrors = 15

	// askFirstAbove is the size from which it pays to hear of a refusal before sending the file.
	askFirstAbove = 1 << 20
)

func newUploadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "upload PATH...",
		Short: "Upload files and folders, and wait until they are searchable",
		Long: "Upload files and folders, and wait until they are searchable.\n\n" +
			"It is safe to run again: a file that the collection has already is not stored twice.\n" +
			"In folders, hidden files and those that a desktop leaves behind are passed over.",
		Args: cobra.MinimumNArgs(1),
	}
	u := &uploader{serviceFlags: addServiceFlags(cmd)}
	collection := cmd.Flags().String("collection", "", "upload to the collection of this `NAME`, creating it if need be")
	cmd.Flags().BoolVar(&u.noWait, "no-wait", false, "return once the files are accepted")
	timeout := cmd.Flags().Duration("timeout", 0, "stop waiting after this long; the service goes on")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths, err := listFiles(args)
		if err != nil {
			return err
		}
		ctx, cancel := withTimeout(cmd.Context(), *timeout)
		defer cancel()
		if u.collectionID, err = u.EnsureCollection(ctx, *collection); err != nil {
			return err
		}
		u.display = newDisplay(cmd.OutOrStdout(), cmd.ErrOrStderr(), len(paths), u.json)
		return u.display.finish(u.uploadAll(ctx, paths))
	}
	return cmd
}

type uploader struct {
	*serviceFlags
	collectionID string
	noWait       bool
	display      *display
}

// uploadAll returns an error only for what stops every file. The display counts each one's own end.
func (u *uploader) uploadAll(ctx context.Context, paths []string) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	// The service itself fails a job that has stalled, so a long queue need not try our patience.
	documents := bidehttp.NewBatch(u.Endpoint("/documents/status"),
		func(d document.Document) bool { return d.Status.Ended() },
		bide.Policy{Hold: u.display.refresh(), Patience: -1, MaxErrors: restartErrors, Observe: u.display.trouble})

	var (
		files   sync.WaitGroup
		senders = make(chan struct{}, parallelUploads)
		once    sync.Once
		ending  error
	)
	for _, path := range paths {
		senders <- struct{}{}
		files.Go(func() {
			row := u.display.row(path)
			doc, err := u.send(ctx, path, row)
			<-senders
			if err == nil && !u.noWait && !doc.Status.Ended() {
				doc, err = follow(ctx, documents, doc, row)
			}
			if err != nil && (ctx.Err() != nil || stopsEveryFile(err)) {
				row.leave()
				once.Do(func() { ending = err })
				abort(err)
				return
			}
			row.end(doc, err)
		})
	}
	files.Wait()
	return ending
}

func stopsEveryFile(err error) bool {
	p, refused := errors.AsType[*bidehttp.Problem](err)
	return refused && (p.Status == http.StatusUnauthorized || p.Status == http.StatusForbidden) ||
		errors.Is(err, bide.ErrTooManyErrors) || errors.Is(err, bide.ErrStillRunning)
}

func follow(
	ctx context.Context, documents *bide.Group[string, document.Document], doc document.Document, row *row,
) (document.Document, error) {
	duplicate := doc.Duplicate
	for r, err := range documents.Watch(ctx, doc.ID) {
		if err != nil {
			return doc, err
		}
		doc = r.Value
		doc.Duplicate = duplicate
		row.working(doc)
	}
	return doc, nil
}

// send uploads a file. Sending it again after a fault is safe, since the same bytes are the same document.
func (u *uploader) send(ctx context.Context, path string, row *row) (doc document.Document, err error) {
	policy := bide.Policy{RequestTimeout: -1, Patience: -1, MaxErrors: restartErrors, Observe: u.display.trouble}
	err = remote.Retry(ctx, policy, func(ctx context.Context) error {
		file, err := os.Open(path)
		if err != nil {
			return bide.Permanent(err)
		}
		defer file.Close()
		req, err := u.uploadRequest(ctx, file, row)
		if err != nil {
			return bide.Permanent(err)
		}
		err = remote.Exchange(req, &doc)
		if p, ok := errors.AsType[*bidehttp.Problem](err); ok && p.Status == http.StatusInsufficientStorage {
			return bide.Permanent(p) // someone must make room first
		}
		return err
	})
	if p, ok := errors.AsType[*bidehttp.Problem](err); ok && errors.Is(err, bide.ErrJobFailed) {
		var failed struct{ Document document.Document }
		if json.Unmarshal(p.Body, &failed) == nil && failed.Document.ID != "" {
			return failed.Document, nil
		}
	}
	return doc, err
}

// uploadRequest streams the file between a multipart head and tail, so that its length is known.
func (u *uploader) uploadRequest(ctx context.Context, file *os.File, row *row) (*http.Request, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var frame bytes.Buffer // writes to it cannot fail
	form := multipart.NewWriter(&frame)
	_ = form.WriteField("collection_id", u.collectionID)
	_, _ = form.CreateFormFile("file", filepath.Base(file.Name()))
	head := frame.Len()
	_ = form.Close()

	req, err := u.NewRequest(ctx, http.MethodPost, "/documents/", io.MultiReader(
		bytes.NewReader(frame.Bytes()[:head]),
		row.sending(io.LimitReader(file, info.Size()), info.Size()),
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
