package testenv

import "syscall"

// dieWithUs keeps a test that times out or panics from leaving its servers behind.
var dieWithUs = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
