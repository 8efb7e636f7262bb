package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// watchMemory samples the memory of a process and its descendants. The function that it returns ends that and
// gives the peak, in bytes.
func watchMemory(pid int) (peak func() int) {
	done, result := make(chan struct{}), make(chan int)
	go func() {
		most := 0
		for tick := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-tick:
				most = max(most, resident(pid))
			case <-done:
				result <- max(most, resident(pid))
				return
			}
		}
	}()
	return func() int {
		close(done)
		return <-result
	}
}

// resident returns the memory of a process tree. Pages of files count once, for the process that has the most,
// since its children run the same binary.
func resident(pid int) int {
	own, files := pages(fmt.Sprint(pid))
	return (own + files) * os.Getpagesize()
}

// pages gives nothing for a process that has just ended.
func pages(pid string) (own, files int) {
	var virtual, total int
	statm, _ := os.ReadFile(filepath.Join("/proc", pid, "statm"))
	_, _ = fmt.Sscan(string(statm), &virtual, &total, &files)
	own = total - files

	lists, _ := filepath.Glob(filepath.Join("/proc", pid, "task", "*", "children"))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			childOwn, childFiles := pages(child)
			own, files = own+childOwn, max(files, childFiles)
		}
	}
	return own, files
}
