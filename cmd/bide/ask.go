package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/remote"
	"github.com/bide/bide/cmd/bide/internal/service/answer"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func newAskCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Answer a question from the service's documents, with citations",
		Args:  cobra.MinimumNArgs(1),
	}
	service := addServiceFlags(cmd)
	filterOf := addFilterFlags(cmd, service, "draw only on")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		question := answer.Question{Text: strings.TrimSpace(strings.Join(args, " "))}
		if question.Text == "" {
			return usagef("the question is empty")
		}
		if question.Filter, err = filterOf(); err != nil {
			return err
		}
		out, growing := cmd.OutOrStdout(), cmd.OutOrStdout()
		if service.json {
			growing = io.Discard
		}
		var a answer.Answer
		if err := service.Call(cmd.Context(), http.MethodPost, "/answers/", question, &a); err != nil {
			return err
		}
		printCaveats(cmd.ErrOrStderr(), a.Warning, a.Weak && len(a.Citations) > 0)
		a, err = followAnswer(cmd.Context(), service, a.ID, growing)
		switch {
		case err != nil:
			return err
		case service.json:
			err = printJSON(out, a)
		default:
			printCitations(out, a)
		}
		if a.Status == document.Failed {
			return errors.New(a.ErrorMessage)
		}
		return err
	}
	return cmd
}

// cancelTimeout is how long an interrupted command stays to stop its answer.
const cancelTimeout = 2 * time.Second

// followAnswer returns the finished answer, having written its text to growing as it came.
func followAnswer(ctx context.Context, service *serviceFlags, id string, growing io.Writer) (a answer.Answer, err error) {
	path := "/answers/" + url.PathEscape(id)
	defer func() {
		if ctx.Err() != nil { // the model would write on for nobody
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
			defer cancel()
			_ = service.Call(ctx, http.MethodPost, path+"/cancel", nil, new(answer.Answer))
		}
	}()
	src := bidehttp.Get(service.Endpoint(path),
		func(a answer.Answer) bool { return a.Status.Ended() })
	written := ""
	defer func() {
		if written != "" {
			fmt.Fprintln(growing)
		}
	}()
	for r, err := range bide.Watch(ctx, src, bide.Policy{Pace: remote.Briefly.Pace, MaxErrors: remote.RestartErrors}) {
		if err != nil {
			return a, err
		}
		a = r.Value
		more, grew := strings.CutPrefix(a.Text, written)
		if !grew {
			more = "\n" + a.Text
		}
		fmt.Fprint(growing, printable(more))
		written = a.Text
	}
	return a, nil
}

// printCitations lists the sources. Where no model wrote an answer, the passages are all there is.
func printCitations(w io.Writer, a answer.Answer) {
	switch {
	case a.Text != "":
	case a.Status == document.Failed:
		fmt.Fprintln(w, "No answer was written. These are the best passages.")
	case len(a.Citations) == 0:
		fmt.Fprintln(w, "Nothing found.")
	case !a.Generated:
		fmt.Fprintln(w, "These are the best passages, not an answer: the service has no chat model (--chat-url).")
	}
	for _, c := range a.Citations {
		source := answer.Source(cmp.Or(c.Path, c.Filename), c.Page)
		fmt.Fprintf(w, "\n[%d] %s\n%s\n", c.Number, oneLine(source), indent(c.URL))
		if a.Text == "" {
			fmt.Fprintln(w, indent(c.Content))
		}
	}
}
