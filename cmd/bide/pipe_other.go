//go:build !unix

package main

import (
	"context"
	"os"
)

// awaitReaderGone cannot tell here: the next write does.
func awaitReaderGone(context.Context, *os.File) bool { return false }
