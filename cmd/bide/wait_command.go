package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"
)

// handOver runs the command that follows "--". Where it can, it becomes that command, so that a
// container's entry point gets its signals and gives its exit code with nothing in between.
func handOver(cmd *cobra.Command, command []string) error {
	next := exec.Command(command[0], command[1:]...)
	next.Stdin, next.Stdout, next.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	err := next.Err
	if runtime.GOOS == "windows" || next.Stdout != os.Stdout {
		err = next.Run()
	} else if err == nil {
		err = &fs.PathError{Op: "exec", Path: next.Path, Err: syscall.Exec(next.Path, next.Args, os.Environ())}
	}
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return nil
	case ran:
		return exitError{code: exit.ExitCode()}
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return exitError{exitNotFound, err.Error()}
	default:
		return exitError{exitCannotRun, err.Error()}
	}
}
