package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

// A plannedLine is one thing that a dry run would have done.
type plannedLine struct {
	Action       string `json:"action"`
	Path         string `json:"path"`
	DocumentPath string `json:"document_path,omitempty"`
	ID           string `json:"id,omitempty"`
	From         string `json:"from,omitempty"`
	ErrorMessage string `json:"error_message,omitempty"`
}

func (l plannedLine) print(w io.Writer, asJSON bool) error {
	if asJSON {
		return printJSON(w, l)
	}
	detail := l.ErrorMessage
	if l.From != "" {
		detail = "was " + l.From
	}
	_, err := io.WriteString(w, fileLine(l.Action, l.Path, detail))
	return err
}

func printDryRunCount(cmd *cobra.Command, count string, asJSON bool) error {
	_, err := fmt.Fprintf(countWriter(cmd, asJSON), "%s; this was a dry run\n", count)
	return err
}
