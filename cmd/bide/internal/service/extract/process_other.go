//go:build !unix

package extract

import (
	"os"
	"os/exec"
)

// On Windows a child learns of its parent's death only by its input closing, and an outside program runs
// unwatched to its end.

func executable() (string, error) { return os.Executable() }
func isolate(*exec.Cmd)           {}
func dieWithChild(*exec.Cmd)      {}
func programMemory() int64        { return 0 }
func killTree(p *os.Process)      { _ = p.Kill() } // it fails only if p has ended
