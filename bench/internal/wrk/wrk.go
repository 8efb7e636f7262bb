// Package wrk loads a server with unchanged polls, and says what they cost it. It needs Linux and wrk.
package wrk

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

const seconds = 2

// A Rate is how many polls were answered.
type Rate struct {
	PerSecond    float64 // by the clock, where wrk may be the limit
	PerCPUSecond float64 // by the server's own processor time
}

var count = regexp.MustCompile(`(\d+) requests in`)

// Unchanged polls url, which process pid serves, with its present tag for two seconds.
func Unchanged(url string, pid int) (Rate, error) {
	_, tag, errTag := get(url, "")
	status, _, err := get(url, tag)
	if err := errors.Join(errTag, err); err != nil {
		return Rate{}, err
	}
	if status != http.StatusNotModified {
		return Rate{}, fmt.Errorf("an unchanged poll got status %d", status)
	}

	before, errBefore := cpuSeconds(pid)
	out, err := exec.Command("wrk", "-t1", "-c64", fmt.Sprint("-d", seconds), "-H", "If-None-Match: "+tag, url).Output()
	after, errAfter := cpuSeconds(pid)
	if err := errors.Join(errBefore, err, errAfter); err != nil {
		return Rate{}, err
	}
	match := count.FindSubmatch(out)
	if match == nil || strings.Contains(string(out), "Non-2xx") {
		return Rate{}, fmt.Errorf("not every poll was answered:\n%s", out)
	}
	polls, err := strconv.ParseFloat(string(match[1]), 64)
	return Rate{polls / seconds, polls / (after - before)}, err
}

func get(url, tag string) (status int, newTag string, err error) {
	req, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return 0, "", err
	}
	req.Header.Set("If-None-Match", tag)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, "", err
	}
	return res.StatusCode, res.Header.Get("ETag"), res.Body.Close()
}

// cpuSeconds is a process's user and system time so far.
func cpuSeconds(pid int) (float64, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	var user, system float64 // in hundredths
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	return (user + system) / 100, err
}
