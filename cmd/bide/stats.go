package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/bide/bide/cmd/bide/internal/service/stats"
)

func newStatsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Show a running service's figures, and advice drawn from them",
		Args:  cobra.NoArgs,
	}
	service := addServiceFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var report stats.Report
		if err := service.Call(cmd.Context(), http.MethodGet, "/stats", nil, &report); err != nil {
			return err
		}
		if service.json {
			return printJSON(cmd.OutOrStdout(), report)
		}
		return printStats(cmd.OutOrStdout(), report)
	}
	return cmd
}

func printStats(out io.Writer, r stats.Report) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	d, p := r.Documents, r.Processing
	fmt.Fprintf(w, "Documents\t%d queued, %d processing, %d processed, %d failed\n",
		d.Queued, d.Processing, d.Processed, d.Failed)
	fmt.Fprintf(w, "Embedding model\t%s\n", cmp.Or(oneLine(r.Model), "none; search is by keywords"))
	fmt.Fprintf(w, "Most in progress at once\t%d\n", p.PeakConcurrent)
	fmt.Fprintf(w, "Timeout rate (over 120 s)\t%s\n", figure("%.1f%%", p.TimeoutRate, 100))
	fmt.Fprintf(w, "Error of the ETA halfway\t%s\n", figure("%.0f%%", p.ETAError, 100))
	fmt.Fprintf(w, "Polls in 15 minutes\t%d\n", r.Polls.Count)
	fmt.Fprintf(w, "Poll error rate\t%s\n", figure("%.1f%%", r.Polls.ErrorRate, 100))
	fmt.Fprintf(w, "Polls held now\t%d\n", r.Polls.Held)
	fmt.Fprintf(w, "Present hint\t%.1f s\n", r.Polls.Hint)

	fmt.Fprintf(w, "\nUpload to searchable\tCount\tMean\t95th percentile\n")
	for _, class := range append(p.BySize, stats.SizeClass{Size: "all", Times: p.Times}) {
		fmt.Fprintf(w, "%s\t%d\t%s\t%s\n",
			oneLine(class.Size), class.Count, figure("%.2f s", class.Mean, 1), figure("%.2f s", class.P95, 1))
	}
	for _, advice := range r.Advice {
		fmt.Fprintf(w, "\n%s\n", oneLine(advice))
	}
	return w.Flush()
}

func figure(format string, value *float64, scale float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf(format, *value*scale)
}
