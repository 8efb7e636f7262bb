package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/bench/internal/child"
)

const heldPolls = 10_000

// measureHeld compares bide's held polls with those of a handler that does nothing but wait.
func measureHeld() error {
	fmt.Printf("%d held polls on 100 jobs: memory each, and the time for a shutdown to answer:\n", heldPolls)
	for _, reused := range []bool{false, true} {
		for _, name := range []string{"bare", "bide"} {
			if err := hold(name, reused); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

// hold measures one server. A connection that has served a request before costs more, since its buffers
// have been touched and its stack has grown.
func hold(name string, reused bool) error {
	server, err := child.Start("-serve", name)
	if err != nil {
		return err
	}
	before, err := residentKiB(server.PID)
	if err != nil {
		return err
	}
	replies := make([]*bufio.Reader, heldPolls)
	for i := range replies {
		conn, err := net.Dial("tcp", strings.TrimPrefix(server.URLs[0], "http://"))
		if err != nil {
			return err
		}
		defer conn.Close()
		replies[i] = bufio.NewReaderSize(conn, 512)
		request := fmt.Sprintf("GET /jobs/%d HTTP/1.1\r\nHost: bench\r\n", i%100)
		if reused {
			fmt.Fprint(conn, request, "\r\n")
			if err := readOK(replies[i]); err != nil {
				return err
			}
		}
		fmt.Fprint(conn, request, "Prefer: wait=25\r\n\r\n")
	}
	if err := eventually(5*time.Second, server.URLs[0]+"/held", strconv.Itoa(heldPolls)); err != nil {
		return err
	}
	after, err := residentKiB(server.PID)
	if err != nil {
		return err
	}

	start := time.Now()
	var stopping errgroup.Group
	stopping.Go(server.Stop)
	for _, reply := range replies {
		if err := readOK(reply); err != nil {
			return err
		}
	}
	answered := time.Since(start)
	connections := "new"
	if reused {
		connections = "reused"
	}
	fmt.Printf("  %s, %-6s connections  %.1f KiB  %4d ms\n",
		name, connections, float64(after-before)/heldPolls, answered.Milliseconds())
	return stopping.Wait()
}

// readOK reads one reply, which must be a 200.
func readOK(r *bufio.Reader) error {
	res, err := http.ReadResponse(r, nil)
	if err != nil {
		return err
	}
	if res.StatusCode != http.StatusOK {
		return fmt.Errorf("got %s", res.Status)
	}
	return res.Body.Close()
}

func residentKiB(pid int) (kib int, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	_, err = fmt.Sscan(rest, &kib)
	return kib, err
}

// measureWake ends jobs one after another while a client waits for each.
func measureWake() error {
	const jobs = 1000
	server, err := child.Start("-serve", "bide")
	if err != nil {
		return err
	}
	url := func(i int) string { return server.URLs[0] + "/jobs/" + strconv.Itoa(i) }
	lags := make([]time.Duration, jobs)
	var clients errgroup.Group
	for i := range lags {
		clients.Go(func() error {
			source := bidehttp.Get(bidehttp.Endpoint{URL: url(i)}, func(j job) bool { return !j.EndedAt.IsZero() })
			j, err := bide.Poll(context.Background(), source, bide.Policy{})
			lags[i] = time.Since(j.EndedAt)
			return err
		})
	}
	if err := eventually(10*time.Second, server.URLs[0]+"/held", strconv.Itoa(jobs)); err != nil {
		return err
	}
	for i := range jobs {
		res, err := http.Post(url(i)+"/end", "", nil)
		if err != nil {
			return err
		}
		res.Body.Close()
		time.Sleep(2 * time.Millisecond)
	}
	if err := clients.Wait(); err != nil {
		return err
	}
	slices.Sort(lags)
	fmt.Printf("From a job's end to its client, over %d jobs: median %.2f ms, p99 %.2f ms.\n",
		jobs, lags[jobs/2].Seconds()*1000, lags[jobs*99/100].Seconds()*1000)
	return server.Stop()
}
