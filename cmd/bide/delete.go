package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bide/bide/cmd/bide/internal/remote"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func newDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete [PATH|ID]...",
		Short: "Delete documents from the service, with their earlier versions",
		Long: "Delete documents from the service, with their earlier versions. This cannot be undone.\n\n" +
			"A PATH is that of a file or a folder, as bide list shows it. Files on this machine are not touched.",
		Example: "  bide delete team/old --dry-run\n  bide delete --failed --collection legal",
	}
	service := addServiceFlags(cmd)
	collection := cmd.Flags().String("collection", "", "delete from the collection of this `NAME`, not the default one")
	onlyFailed := cmd.Flags().Bool("failed", false, "delete only the documents that have failed")
	onlyNoPath := cmd.Flags().Bool("no-path", false, "delete only the documents that have no path")
	all := cmd.Flags().Bool("all", false, "delete every document of the collection")
	dryRun := cmd.Flags().Bool("dry-run", false, "show what would be deleted, and change nothing")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *all && len(args) > 0:
			return usagef("give either paths or --all")
		case !*all && !*onlyFailed && !*onlyNoPath && len(args) == 0:
			return usagef("say what to delete: paths, ids, --failed, --no-path or --all")
		}
		c := choice{names: args, collection: remote.OrDefault(*collection), onlyFailed: *onlyFailed, onlyNoPath: *onlyNoPath}
		docs, err := c.documents(cmd.Context(), &service.Client)
		if err != nil {
			return err
		}
		if *dryRun {
			return printDeletions(cmd, docs, service.json)
		}
		tasks := make([]task, len(docs))
		for i, doc := range docs {
			tasks[i] = task{path: nameOf(doc), action: "delete", outcome: deleted, detail: describeVersion(doc),
				start: func(ctx context.Context, c *remote.Client, _ *row) (document.Document, error) {
					return doc, c.Delete(ctx, doc.ID)
				}}
		}
		r := newRunner(service, newDisplay(cmd, len(tasks), service.json, deleted), false)
		return r.finish(r.run(cmd.Context(), tasks))
	}
	return cmd
}

// describeVersion tells a version that is not in search from the file as a whole.
func describeVersion(doc document.Document) string {
	if doc.ReplacedAt != nil || doc.Version > 1 && doc.Status != document.Processed {
		return fmt.Sprint("version ", doc.Version)
	}
	return ""
}

func printDeletions(cmd *cobra.Command, docs []document.Document, asJSON bool) error {
	for _, doc := range docs {
		line := plannedLine{Action: "delete", Path: nameOf(doc), DocumentPath: doc.Path, ID: doc.ID}
		if err := line.print(cmd.OutOrStdout(), asJSON); err != nil {
			return err
		}
	}
	return printDryRunCount(cmd, fmt.Sprint(len(docs), " to delete"), asJSON)
}
