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
				most = max(most, resident(fmt.Sprint(pid)))
			case <-done:
				result <- max(most, resident(fmt.Sprint(pid)))
				return
			}
		}
	}()
	return func() int {
		close(done)
		return <-result
	}
}

// resident sums the resident sets of a process tree, so pages that its processes share count more than once.
// A process that has just ended counts as nothing.
func resident(pid string) int {
	var total, pages int
	statm, _ := os.ReadFile(filepath.Join("/proc", pid, "statm"))
	_, _ = fmt.Sscan(string(statm), &total, &pages)
	bytes := pages * os.Getpagesize()

	lists, _ := filepath.Glob(filepath.Join("/proc", pid, "task", "*", "children"))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			bytes += resident(child)
		}
	}
	return bytes
}
