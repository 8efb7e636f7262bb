//go:build !linux

package testenv

import "syscall"

var dieWithUs *syscall.SysProcAttr // only Linux offers that
