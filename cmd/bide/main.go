// Command bide waits on and watches any HTTP server, and runs the document service.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bide/bide/cmd/bide/internal/service/extract"
)

// version is set by the release build.
var version string

func main() {
	extract.RunChild()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(execute(ctx, newRootCommand()))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "bide",
		Short: "Waiting over plain HTTP, done right",
		Long: "Waiting over plain HTTP, done right.\n\n" +
			"Every flag can also be set in the environment: --max-errors is BIDE_MAX_ERRORS.\n\n" + exitCodeHelp,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		newServeCommand(),
		newWaitCommand(),
		newWatchCommand(),
		newProxyCommand(),
		newSimCommand(),
		newStatsCommand(),
		newBackupCommand(),
		newUploadCommand(),
		newListCommand(),
		newDeleteCommand(),
		newRetryCommand(),
		newRestoreCommand(),
		newSearchCommand(),
		newAskCommand(),
	)
	return root
}

// execute runs the command line and returns the exit code.
func execute(ctx context.Context, root *cobra.Command) int {
	understood := false // any error before this is one of usage
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := readEnvironment(cmd.Flags())
		understood = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !understood {
		err = usageError{err}
	}
	code := exitCode(ctx, err)
	if code == exitTimedOut { // it may be a blocked pipe that used up the time
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 0)
		defer cancel()
	}
	stderr := &impatientWriter{ctx: ctx, w: root.ErrOrStderr()}
	if code != exitDone && code != exitInterrupted && err.Error() != "" {
		fmt.Fprintln(stderr, "bide:", printable(err.Error()))
	}
	if _, usage := errors.AsType[usageError](err); usage {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	return code
}

// notFromEnvironment annotates a flag whose BIDE_ variable belongs to another command.
const notFromEnvironment = "not-from-environment"

// readEnvironment sets each flag that the command line left out from BIDE_<FLAG>.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		name := "BIDE_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		_, exempt := f.Annotations[notFromEnvironment]
		if value := os.Getenv(name); value != "" && !f.Changed && !exempt && err == nil {
			if err = flags.Set(f.Name, value); err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
	})
	return err
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "" {
		return info.Main.Version
	}
	return version
}
