package main

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/remote"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

const parallelTasks = 4

// A task is one thing to do to one file.
type task struct {
	path    string  // as the user knows the file
	action  string  // for --json
	outcome outcome // unless it fails
	detail  string  // says what happened, in place of the number of passages

	hasEarlier bool // a version of the file is in search, and stays there if this fails

	// start returns the file's document, which is then followed to its end unless it was deleted.
	start func(context.Context, *remote.Client, *row) (document.Document, error)
}

// followFlags are those of the commands that give the service work.
type followFlags struct {
	noWait  bool
	timeout time.Duration
}

func addFollowFlags(cmd *cobra.Command) *followFlags {
	f := &followFlags{}
	cmd.Flags().BoolVar(&f.noWait, "no-wait", false, "return once the files are accepted")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 0, "stop waiting after this long; the service goes on")
	return f
}

// A runner does tasks a few at a time, and follows their documents with one batch.
type runner struct {
	*display
	noWait    bool
	client    *remote.Client
	documents *bide.Group[string, document.Document]
}

func newRunner(service *serviceFlags, d *display, noWait bool) *runner {
	client := service.Patient(d.trouble)
	return &runner{display: d, noWait: noWait, client: client, documents: client.Batch(d.refresh())}
}

// run returns an error only for what stops every task. The display counts each one's own end.
func (r *runner) run(ctx context.Context, tasks []task) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var (
		running sync.WaitGroup
		places  = make(chan struct{}, parallelTasks)
		once    sync.Once
		ending  error
	)
	for _, t := range tasks {
		places <- struct{}{}
		running.Go(func() {
			row := r.row(t)
			doc, err := t.start(ctx, r.client, row)
			<-places
			if err == nil && !r.noWait && t.outcome != deleted && !doc.Status.Ended() {
				doc, err = r.follow(ctx, doc, row)
			}
			if err != nil && (ctx.Err() != nil || stopsEveryTask(err)) {
				row.leave()
				once.Do(func() { ending = err })
				abort(err)
				return
			}
			row.end(doc, err)
		})
	}
	running.Wait()
	return ending
}

func stopsEveryTask(err error) bool {
	p, refused := errors.AsType[*bidehttp.Problem](err)
	return refused && (p.Status == http.StatusUnauthorized || p.Status == http.StatusForbidden) ||
		errors.Is(err, bide.ErrTooManyErrors) || errors.Is(err, bide.ErrStillRunning)
}

func (r *runner) follow(ctx context.Context, doc document.Document, row *row) (document.Document, error) {
	duplicate := doc.Duplicate
	for reading, err := range r.documents.Watch(ctx, doc.ID) {
		if err != nil {
			return doc, err
		}
		doc = reading.Value
		doc.Duplicate = duplicate
		row.working(doc)
	}
	return doc, nil
}
