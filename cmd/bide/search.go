package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bide/bide/cmd/bide/internal/service/answer"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/search"
)

func newSearchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "search QUERY",
		Short:   "Find passages in the service's documents, best first",
		Example: `  bide search '"wet running" pump -Borealis' --path manuals`,
		Args:    cobra.MinimumNArgs(1),
	}
	service := addServiceFlags(cmd)
	filterOf := addFilterFlags(cmd, service, "search only")
	topK := cmd.Flags().Int("top-k", 5, "how many passages to print")
	alpha := cmd.Flags().Float64("alpha", 0, "weight of meaning: 0 is keywords only, 1 is vectors only (default both)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		query := strings.TrimSpace(strings.Join(args, " "))
		if query == "" {
			return usagef("the query is empty")
		}
		filter, err := filterOf()
		if err != nil {
			return err
		}
		config := map[string]any{"top_k": *topK}
		if cmd.Flags().Changed("alpha") {
			config["alpha"] = *alpha
		}
		var found struct {
			Chunks  []document.Passage
			Weak    bool
			Warning string
		}
		request := struct {
			Text string `json:"query_text"`
			search.Filter
			Config map[string]any `json:"config"`
		}{query, filter, config}
		if err := service.Call(cmd.Context(), http.MethodPost, "/search/", request, &found); err != nil {
			return err
		}

		printCaveats(cmd.ErrOrStderr(), found.Warning, found.Weak && len(found.Chunks) > 0)
		if len(found.Chunks) == 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), "Nothing found.")
		}
		for i, p := range found.Chunks {
			if service.json {
				err = printJSON(cmd.OutOrStdout(), struct {
					document.Passage
					Weak bool `json:"weak,omitempty"`
				}{p, found.Weak})
			} else {
				source := answer.Source(cmp.Or(p.Metadata.Path, p.Metadata.Filename), p.Metadata.Page)
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%d. %s\n%s\n\n", i+1, oneLine(source), indent(p.Content))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}

// addFilterFlags adds the flags that narrow a search, and returns the means to read them.
func addFilterFlags(cmd *cobra.Command, service *serviceFlags, verb string) func() (search.Filter, error) {
	var filter search.Filter
	collection := cmd.Flags().String("collection", "", verb+" the collection of this `NAME`")
	cmd.Flags().StringVar(&filter.Path, "path", "", verb+" the file or folder uploaded at this `PATH`")
	cmd.Flags().StringSliceVar(&filter.DocumentIDs, "document", nil, verb+" the document with this `ID`; may be repeated")
	return func() (_ search.Filter, err error) {
		filter.CollectionID, err = service.CollectionID(cmd.Context(), *collection)
		return filter, err
	}
}

func printCaveats(w io.Writer, warning string, weak bool) {
	if warning != "" {
		fmt.Fprintln(w, "warning:", oneLine(warning))
	}
	if weak {
		fmt.Fprintln(w, "Weak match: nothing matches well, so these passages are only the nearest.")
	}
}
