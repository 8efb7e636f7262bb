package main

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bide/bide/cmd/bide/internal/service/answer"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func newSearchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Find passages in the service's documents, best first",
		Args:  cobra.MinimumNArgs(1),
	}
	service := addRemoteFlags(cmd)
	collection := cmd.Flags().String("collection", "", "search only the collection of this `NAME`")
	topK := cmd.Flags().Int("top-k", 5, "how many passages to print")
	alpha := cmd.Flags().Float64("alpha", 0, "weight of meaning: 0 is keywords only, 1 is vectors only (default both)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		query := strings.TrimSpace(strings.Join(args, " "))
		if query == "" {
			return usagef("the query is empty")
		}
		id, err := service.collectionID(cmd.Context(), *collection)
		if err != nil {
			return err
		}
		config := map[string]any{"top_k": *topK}
		if cmd.Flags().Changed("alpha") {
			config["alpha"] = *alpha
		}
		var found struct {
			Chunks  []document.Passage
			Warning string
		}
		request := map[string]any{"query_text": query, "collection_id": id, "config": config}
		if err := service.call(cmd.Context(), http.MethodPost, "/search/", request, &found); err != nil {
			return err
		}

		if found.Warning != "" {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", oneLine(found.Warning))
		}
		if len(found.Chunks) == 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), "Nothing found.")
		}
		for i, p := range found.Chunks {
			if service.json {
				err = printJSON(cmd.OutOrStdout(), p)
			} else {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%d. %s\n%s\n\n",
					i+1, oneLine(answer.Source(p.Metadata.Filename, p.Metadata.Page)), indent(p.Content))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
