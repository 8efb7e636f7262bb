//go:build unix && !linux

package extract

import (
	"os"
	"os/exec"
	"syscall"
)

// On macOS and the BSDs a child learns of its parent's death only by its input closing.

func executable() (string, error) { return os.Executable() }
func isolate(cmd *exec.Cmd)       { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
func dieWithChild(*exec.Cmd)      {}
func programMemory() int64        { return programMemoryByPS(os.Getpid()) }
