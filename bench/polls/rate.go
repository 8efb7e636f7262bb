package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/bide/bide/cmd/bide/bench/internal/child"
	"github.com/bide/bide/cmd/bide/bench/internal/wrk"
)

// measureRate takes the servers in turn, in short rounds, so that other work on the machine falls on all
// of them alike. It counts polls for each second of the server's own processor time, since wrk may be what
// sets the rate by the clock.
func measureRate() error {
	const rounds = 7
	type contender struct {
		name, url     string
		pid           int
		rates, ratios []float64
	}
	var contenders []*contender
	for _, name := range []string{"bare", "bide"} {
		server, err := child.Start("-serve", name)
		if err != nil {
			return err
		}
		defer server.Stop() //nolint:errcheck // the figures are in by then
		contenders = append(contenders, &contender{name: name, url: server.URLs[0], pid: server.PID})
	}
	url, pid, stop, err := startNginx()
	if err != nil {
		return err
	}
	defer stop()
	contenders = append(contenders, &contender{name: "nginx", url: url, pid: pid})

	for round := range rounds {
		for _, c := range contenders {
			rate, err := wrk.Unchanged(c.url+"/jobs/1", c.pid)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.rates = append(c.rates, rate.PerCPUSecond)
			c.ratios = append(c.ratios, c.rates[round]/contenders[0].rates[round])
		}
	}
	fmt.Printf("Unchanged polls a second of one core (median of %d rounds):\n", rounds)
	for _, c := range contenders {
		slices.Sort(c.rates)
		slices.Sort(c.ratios)
		fmt.Printf("  %-6s %7.0f  %.2f times bare net/http (%.2f to %.2f)\n",
			c.name, c.rates[rounds/2], c.ratios[rounds/2], c.ratios[0], c.ratios[rounds-1])
	}
	return nil
}

const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
	access_log off; keepalive_requests 100000000;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	server { listen %s; root .; }
}`

// startNginx serves /jobs/1 from a file.
func startNginx() (url string, pid int, stop func(), err error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", 0, nil, err
	}
	free.Close()
	dir, err := os.MkdirTemp("", "bide-bench-")
	if err != nil {
		return "", 0, nil, err
	}
	nginx := exec.Command("nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = os.Stderr
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, free.Addr()), 0o644),
		os.Mkdir(filepath.Join(dir, "jobs"), 0o755),
		os.WriteFile(filepath.Join(dir, "jobs", "1"), []byte("{}"), 0o644),
		nginx.Start(),
	); err != nil {
		return "", 0, nil, errors.Join(err, os.RemoveAll(dir))
	}
	url, stop = "http://"+free.Addr().String(), func() {
		_, _, _ = nginx.Process.Kill(), nginx.Wait(), os.RemoveAll(dir)
	}
	if err := eventually(5*time.Second, url+"/jobs/1", "{}"); err != nil {
		stop()
		return "", 0, nil, err
	}
	return url, nginx.Process.Pid, stop, nil
}
