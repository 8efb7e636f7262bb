//go:build !linux

package rig

import "syscall"

var dieWithUs *syscall.SysProcAttr // only Linux offers that
