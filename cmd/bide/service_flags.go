package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/bide/bide/cmd/bide/internal/remote"
)

// serviceFlags are those of every command that calls a running document service.
type serviceFlags struct {
	remote.Client
	json bool
}

func addServiceFlags(cmd *cobra.Command) *serviceFlags {
	s := &serviceFlags{}
	cmd.Flags().StringVar(&s.URL, "server", "http://127.0.0.1:8000", "`URL` of the document service")
	cmd.Flags().StringVar(&s.Token, "token", "", "the service's token, if it has one")
	cmd.Flags().BoolVar(&s.json, "json", false, "print one JSON value a line")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !strings.Contains(s.URL, "://") { // as --addr is written
			s.URL = "http://" + s.URL
		}
		s.URL = strings.TrimRight(s.URL, "/")
		return checkURL(s.URL)
	}
	return s
}
