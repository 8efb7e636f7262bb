package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bide/bide/cmd/bide/internal/remote"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func newRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry [PATH|ID]...",
		Short: "Process documents again, and wait until they are searchable",
		Long: "Process documents again, from the originals that the service has, and wait until they are searchable.\n\n" +
			"It takes those that have failed. With --reread it takes processed ones too, which stay in search meanwhile.",
		Example: "  bide retry --failed\n  bide retry team/scans --reread",
	}
	service, follow := addServiceFlags(cmd), addFollowFlags(cmd)
	collection := cmd.Flags().String("collection", "", "retry only in the collection of this `NAME`")
	onlyFailed := cmd.Flags().Bool("failed", false, "retry every document that has failed")
	reread := cmd.Flags().Bool("reread", false, "read processed documents again too, as after an upgrade")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && !*onlyFailed && !*reread {
			return usagef("say what to retry: paths, ids, --failed or --reread")
		}
		ctx, cancel := withTimeout(cmd.Context(), follow.timeout)
		defer cancel()
		c := choice{names: args, collection: *collection, onlyFailed: *onlyFailed || !*reread}
		docs, err := c.documents(ctx, &service.Client)
		if err != nil {
			return err
		}
		if len(docs) == 0 && !*onlyFailed && !*reread {
			cmd.PrintErrln("None of these has failed. To read processed documents again, add --reread.")
		}
		tasks := make([]task, len(docs))
		for i, doc := range docs {
			tasks[i] = task{path: nameOf(doc), action: "retry", outcome: done,
				start: func(ctx context.Context, c *remote.Client, _ *row) (document.Document, error) {
					return c.Retry(ctx, doc.ID, doc.Status == document.Processed)
				}}
		}
		r := newRunner(service, newDisplay(cmd, len(tasks), service.json, done, failed), follow.noWait)
		return r.finish(r.run(ctx, tasks))
	}
	return cmd
}
