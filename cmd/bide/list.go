package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func newListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [PATH|ID]...",
		Short:   "List the service's documents",
		Example: "  bide list --failed\n  bide list team/travel.md --versions",
	}
	service := addServiceFlags(cmd)
	var c choice
	cmd.Flags().StringVar(&c.collection, "collection", "", "list only the collection of this `NAME`")
	cmd.Flags().BoolVar(&c.allVersions, "versions", false, "list earlier versions too")
	cmd.Flags().BoolVar(&c.onlyFailed, "failed", false, "list only the documents that have failed")
	cmd.Flags().BoolVar(&c.onlyNoPath, "no-path", false, "list only the documents that have no path")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c.names = args
		docs, err := c.documents(cmd.Context(), &service.Client)
		switch {
		case err != nil:
			return err
		case len(docs) == 0:
			fmt.Fprintln(cmd.ErrOrStderr(), "No documents.")
			return nil
		case service.json:
			for _, doc := range docs {
				if err := printJSON(cmd.OutOrStdout(), doc); err != nil {
					return err
				}
			}
			return nil
		}
		collections, err := service.Collections(cmd.Context())
		if err != nil {
			return err
		}
		return printDocuments(cmd.OutOrStdout(), docs, collections)
	}
	return cmd
}

func printDocuments(out io.Writer, docs []document.Document, collections []document.Collection) error {
	names := map[string]string{}
	for _, c := range collections {
		names[c.ID] = c.Name
	}
	slices.SortStableFunc(docs, func(a, b document.Document) int {
		return cmp.Compare(names[a.CollectionID], names[b.CollectionID])
	})
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "ID\tCOLLECTION\tSTATUS\tUPLOADED\tVERSION\tPATH")
	for _, doc := range docs {
		status, version, path := string(doc.Status), strconv.Itoa(doc.Version), doc.Path
		switch {
		case doc.ReplacedAt != nil:
			status = "replaced"
		case doc.Status == document.Failed:
			status += ": " + string(doc.ErrorCode)
		}
		if path == "" {
			version, path = "-", doc.Filename+" (no path)"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", oneLine(doc.ID), oneLine(names[doc.CollectionID]), oneLine(status),
			doc.CreatedAt.Local().Format("2006-01-02 15:04"), version, oneLine(path))
	}
	return w.Flush()
}
