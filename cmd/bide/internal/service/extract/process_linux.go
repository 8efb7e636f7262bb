package extract

import (
	"os"
	"os/exec"
	"syscall"
)

// executable names this very binary, even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// isolate gives a child its own process group, and has the kernel kill it when its parent dies: inside
// a long call to the PDF engine it might not see its input close.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// tether ends an outside program when the child dies. LibreOffice's launcher passes SIGTERM on.
func tether(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }

func killTree(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) } // it fails only if p has ended
