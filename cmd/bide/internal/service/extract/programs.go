package extract

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"
)

// programShare is how many times a child's memory its outside programs may use. Tesseract keeps several
// copies of a picture, and the largest that is allowed takes half a gibibyte.
const programShare = 2

// usesPrograms is set in a child once the file in hand needs an outside program.
var usesPrograms atomic.Bool

// tether makes an outside program subject to the child's limits, and ends it when the child dies.
func tether(cmd *exec.Cmd) {
	usesPrograms.Store(true)
	dieWithChild(cmd)
}

// watchPrograms ends the child, and so its programs, if they use more than limit before stopped is closed.
// A limit set through the kernel would not hold on macOS, and would make a file look damaged elsewhere.
func watchPrograms(limit int64, stopped <-chan struct{}) {
	for tick := time.Tick(200 * time.Millisecond); ; {
		select {
		case <-stopped:
			return
		case <-tick:
			if usesPrograms.Load() && programMemory() > limit {
				os.Exit(exitProgramOutOfMemory)
			}
		}
	}
}

// programMemoryByPS adds up the resident memory of a process group, other than its leader's.
func programMemoryByPS(leader int) (bytes int64) {
	table, _ := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "pgid=", "-o", "rss=").Output() // none is 0
	for line := range strings.Lines(string(table)) {
		var pid, group int
		var kibibytes int64
		if _, err := fmt.Sscan(line, &pid, &group, &kibibytes); err == nil && group == leader && pid != leader {
			bytes += kibibytes << 10
		}
	}
	return bytes
}

// quit ends a child whose parent has gone, with its programs.
func quit() {
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		killTree(self)
	}
	os.Exit(0)
}
