package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

func newWatchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch URL",
		Short: "Print each new answer of a URL, or each new item of a feed",
		Long: "Print each new answer of a URL, or each new item of a feed, until interrupted.\n\n" +
			"It backs off while the server is slow or failing, and speeds up again after.",
		Example: "  bide watch --feed http://127.0.0.1:8000/documents/feed",
		Args:    cobra.ExactArgs(1),
	}
	flags := addPollFlags(cmd)
	feed := cmd.Flags().Bool("feed", false, "follow the URL's cursor, and print one item a line")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		policy, err := flags.policy()
		if err := cmp.Or(checkURL(args[0]), err, flags.load(cmd)); err != nil {
			return err
		}
		ctx, cancel := withTimeout(cmd.Context(), flags.timeout)
		defer cancel()
		if err := flags.authorize(ctx); err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		ctx, stop := whileRead(ctx, out)
		defer stop()

		var attempts history
		progress := flags.progress(&impatientWriter{ctx: ctx, w: cmd.ErrOrStderr()})
		policy.Observe = func(a bide.Attempt) {
			if note := attempts.record(a); note != "" {
				fmt.Fprintln(progress, note)
			}
		}
		updates, write := newBodies, flags.print
		if *feed {
			updates, write = feedItems, printJSONLine
		}
		for update, err := range updates(ctx, flags.endpoint(args[0]), policy) {
			if err == nil {
				err = unlessBlocked(ctx, func() error { return write(out, update) })
			}
			switch {
			case errors.Is(err, errReaderGone):
				return nil
			case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) && attempts.answered:
				return exitError{exitTimedOut, err.Error()}
			case err != nil:
				return attempts.ending(err)
			}
		}
		return nil
	}
	return cmd
}

func newBodies(ctx context.Context, e bidehttp.Endpoint, p bide.Policy) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var last []byte
		for r, err := range bide.Watch(ctx, bidehttp.Get[[]byte](e, nil), p) {
			if err == nil && bytes.Equal(r.Value, last) { // only the tag has changed
				continue
			}
			if last = r.Value; !yield(r.Value, err) {
				return
			}
		}
	}
}

func feedItems(ctx context.Context, e bidehttp.Endpoint, p bide.Policy) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for r, err := range bide.Watch(ctx, bidehttp.Follow[json.RawMessage](e), p) {
			if errors.Is(err, bidehttp.ErrCursorGone) {
				err = fmt.Errorf("items may have been missed; run this again to go on from now: %w", err)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range r.Value.Items {
				if !yield(item, nil) {
					return
				}
			}
		}
	}
}
