package extract

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// executable names this very binary, even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// isolate gives a child its own process group, and has the kernel kill it when its parent dies: inside
// a long call to the PDF engine it might not see its input close.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// dieWithChild ends an outside program when the child dies. LibreOffice's launcher passes SIGTERM on.
func dieWithChild(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }

// programMemory adds up the resident memory of the others in this child's process group. It reads /proc
// because a container may have no ps.
func programMemory() (bytes int64) {
	const group, residentPages = 2, 21 // of the fields after the name, in proc_pid_stat(5)
	self := strconv.Itoa(os.Getpid())
	processes, _ := os.ReadDir("/proc")
	for _, p := range processes {
		if _, err := strconv.Atoi(p.Name()); err != nil || p.Name() == self {
			continue
		}
		data, _ := os.ReadFile("/proc/" + p.Name() + "/stat") // nothing, if it has just ended
		stat := string(data)
		if fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:]); at(fields, group) == self {
			pages, _ := strconv.ParseInt(at(fields, residentPages), 10, 64)
			bytes += pages * int64(os.Getpagesize())
		}
	}
	return bytes
}
