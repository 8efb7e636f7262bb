//go:build unix

package extract

import (
	"os"
	"syscall"
)

// killTree ends a child's process group, which holds the programs that it started.
func killTree(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) } // it fails only if all have ended
