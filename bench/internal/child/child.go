// Package child runs a benchmark's server in a process of its own, where the clients cannot disturb its
// scheduler or be counted in its memory.
package child

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"
)

// A Server is this program, started again to call [Serve].
type Server struct {
	URLs []string // one for each handler
	PID  int

	cmd   *exec.Cmd
	stdin io.Closer
}

// Start runs this program with the given arguments on one core, and waits until it listens.
func Start(args ...string) (*Server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOMAXPROCS=1"), os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	urls, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("the server did not start: %w", cmd.Wait())
	}
	return &Server{URLs: strings.Fields(urls), PID: cmd.Process.Pid, cmd: cmd, stdin: stdin}, nil
}

// Stop shuts the server down gracefully, and waits for its process to end.
func (s *Server) Stop() error {
	if err := s.stdin.Close(); err != nil {
		return err
	}
	return s.cmd.Wait()
}

// Serve serves each handler on a loopback port until the parent stops it or dies. It calls onShutdown,
// if there is one, as the shutdown begins.
func Serve(onShutdown func(), handlers ...http.Handler) error {
	var servers []*http.Server
	for _, h := range handlers {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		server := &http.Server{Handler: h}
		if onShutdown != nil {
			server.RegisterOnShutdown(onShutdown)
		}
		servers = append(servers, server)
		go server.Serve(listener) //nolint:errcheck // its clients would report a failure
		fmt.Printf("http://%s ", listener.Addr())
	}
	fmt.Println()
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	for _, server := range servers {
		if err := server.Shutdown(ctx); err != nil {
			return err
		}
	}
	return nil
}
