package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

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
		endpoint, err := flags.endpoint(args[0])
		policy, policyErr := flags.policy()
		if err := cmp.Or(err, policyErr); err != nil {
			return err
		}
		policy.Observe = reportTrouble(flags.progress(cmd))
		ctx, cancel := withTimeout(cmd.Context(), flags.timeout)
		defer cancel()
		if *feed {
			return watchFeed(ctx, endpoint, policy, cmd.OutOrStdout())
		}
		return watchBodies(ctx, endpoint, policy, cmd.OutOrStdout(), flags)
	}
	return cmd
}

func watchBodies(ctx context.Context, e bidehttp.Endpoint, p bide.Policy, out io.Writer, flags *pollFlags) error {
	var last []byte
	for r, err := range bide.Watch(ctx, bidehttp.Get[[]byte](e, nil), p) {
		if err != nil {
			return err
		}
		if bytes.Equal(r.Value, last) { // only the tag has changed
			continue
		}
		last = r.Value
		if err := flags.print(out, r.Value); err != nil {
			return err
		}
	}
	return nil
}

func watchFeed(ctx context.Context, e bidehttp.Endpoint, p bide.Policy, out io.Writer) error {
	for r, err := range bide.Watch(ctx, bidehttp.Follow[json.RawMessage](e), p) {
		if errors.Is(err, bidehttp.ErrCursorGone) {
			return fmt.Errorf("items may have been missed; run this again to go on from now: %w", err)
		}
		if err != nil {
			return err
		}
		for _, item := range r.Value.Items {
			if err := printJSONLine(out, item); err != nil {
				return err
			}
		}
	}
	return nil
}
