//go:build !linux

package extract

import (
	"os"
	"os/exec"
)

// Outside Linux a child learns of its parent's death only by its input closing, and an outside
// program runs to its end.

func executable() (string, error) { return os.Executable() }
func isolate(*exec.Cmd)           {}
func tether(*exec.Cmd)            {}
func killTree(p *os.Process)      { _ = p.Kill() } // it fails only if p has ended
