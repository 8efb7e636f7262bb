package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/bide/bide"
	"github.com/bide/bide/cmd/bide/internal/remote"
)

const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitTimedOut    = 3
	exitGaveUp      = 4
	exitCannotRun   = 126 // this and the next are a shell's, for the command after --
	exitNotFound    = 127
	exitInterrupted = 130
)

const exitCodeHelp = `Exit codes:
    0  done
    1  the job, or any one file, failed
    2  wrong usage, or a reply that needs --until to be understood
    3  timed out while still running
    4  gave up on errors, or met a permanent one
  130  interrupted`

type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// An exitError has its own exit code. If its message is empty, none is printed.
type exitError struct {
	code    int
	message string
}

func (e exitError) Error() string { return e.message }

func exitCode(ctx context.Context, err error) int {
	_, usage := errors.AsType[usageError](err)
	exit, hasCode := errors.AsType[exitError](err)
	_, invalid := errors.AsType[*remote.InvalidError](err)
	switch {
	case err == nil:
		return exitDone
	case usage, invalid:
		return exitUsage
	case ctx.Err() != nil:
		return exitInterrupted
	case hasCode:
		return exit.code
	case errors.Is(err, bide.ErrStillRunning):
		return exitTimedOut
	case errors.Is(err, bide.ErrTooManyErrors), errors.Is(err, bide.ErrPermanent):
		return exitGaveUp
	default:
		return exitFailed
	}
}
