//go:build unix

package main

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// awaitReaderGone reports whether the pipe's reader left before ctx ended. Without it, only the next
// write would tell, and a quiet URL gives none.
func awaitReaderGone(ctx context.Context, pipe *os.File) bool {
	const checkEvery = 500 * time.Millisecond
	conn, err := pipe.SyscallConn()
	for gone := false; err == nil && !gone; {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(checkEvery):
		}
		err = conn.Control(func(fd uintptr) {
			fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
			_, _ = unix.Poll(fds, 0) // after a failure there are no events
			gone = fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
		})
	}
	return err == nil
}
