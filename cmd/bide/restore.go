package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bide/bide/cmd/bide/internal/remote"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore ID",
		Short: "Put an earlier version of a document back in search",
		Long:  "Put an earlier version of a document back in search. 'bide list PATH --versions' shows the ids.",
		Args:  cobra.ExactArgs(1),
	}
	service, follow := addServiceFlags(cmd), addFollowFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, cancel := withTimeout(cmd.Context(), follow.timeout)
		defer cancel()
		doc, err := service.Document(ctx, args[0])
		if remote.Refused(err, document.NotFound) {
			return usagef("no document has the id %q; 'bide list PATH --versions' shows the ids", args[0])
		} else if err != nil {
			return err
		}
		r := newRunner(service, newDisplay(cmd, 1, service.json, done), follow.noWait)
		return r.finish(r.run(ctx, []task{{path: nameOf(doc), action: "restore", outcome: done,
			start: func(ctx context.Context, c *remote.Client, _ *row) (document.Document, error) {
				return c.Restore(ctx, doc.ID)
			}}}))
	}
	return cmd
}
