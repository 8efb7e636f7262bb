// Package nginx runs nginx as a benchmark's peer, in one process and one folder.
package nginx

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/bide/bide"
)

const frame = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events { worker_connections 4096; }
http {
	access_log off; keepalive_requests 100000000;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	%s
	server { listen %s; %s }
}`

// A Server is a running nginx.
type Server struct {
	URL string
	Dir string // what relative paths are relative to
	PID int

	cmd *exec.Cmd
}

// Start runs nginx with the given directives in its http and server blocks, and waits until it listens.
func Start(http, server string) (*Server, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	free.Close()
	addr := free.Addr().String()
	dir, err := os.MkdirTemp("", "bide-bench-")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Stderr = os.Stderr
	if err = os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, frame, http, addr, server), 0o644); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s := &Server{URL: "http://" + addr, Dir: dir, PID: cmd.Process.Pid, cmd: cmd}
	_, err = bide.Poll(context.Background(), bide.Func(func(context.Context) (bool, bool, error) {
		conn, err := net.Dial("tcp", addr)
		return true, err == nil && conn.Close() == nil, err
	}), bide.Policy{Pace: bide.Pace{Interval: 50 * time.Millisecond, MaxInterval: -1}, MaxErrors: 100})
	if err != nil {
		s.Stop()
		return nil, fmt.Errorf("nginx does not listen: %w", err)
	}
	return s, nil
}

// Stop ends nginx and removes its folder.
func (s *Server) Stop() { _, _, _ = s.cmd.Process.Kill(), s.cmd.Wait(), os.RemoveAll(s.Dir) }
