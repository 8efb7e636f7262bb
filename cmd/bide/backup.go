package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bide/bide/cmd/bide/internal/service/ingest"
)

func newBackupCommand() *cobra.Command {
	var config ingest.Config
	cmd := &cobra.Command{
		Use:   "backup FOLDER",
		Short: "Copy the data of a SQLite service, even while it runs",
		Long: "Copy the data of a SQLite service into a new folder, as it stood at one moment. The service may " +
			"go on running.\n\nThe copy is a data folder: to restore it, run bide serve --data FOLDER.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if config.DatabaseURL != "" {
				return usagef("this command is for SQLite; back PostgreSQL up with pg_dump, and then copy the files")
			}
			report, err := ingest.Backup(cmd.Context(), config, args[0])
			if err != nil {
				return err
			}
			for _, doc := range report.Missing {
				fmt.Fprintf(cmd.ErrOrStderr(), "The original of %q (%s) is missing, so the backup has only its text. "+
					"To restore it, run bide upload again with --resend.\n", cmp.Or(doc.Path, doc.Filename), doc.ID)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Backed up to %s. Documents: %d.\n", args[0], report.Documents)
			return err
		},
	}
	addStorageFlags(cmd.Flags(), &config)
	return cmd
}
