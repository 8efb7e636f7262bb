package testenv

import (
	"bufio"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

// A Program says how a server is run. The zero Program is this checkout's binary, in the test's environment.
type Program struct {
	Binary string   // another one, such as an earlier release
	Env    []string // more variables, as NAME=value
}

// A Server is a process of bide serve.
type Server struct {
	Client
	Program
	Data string // its data folder

	flags   []string
	logPath string
	cmd     *exec.Cmd
}

// Serve starts a server on a free port and a new data folder. Unless flags say otherwise, it has no
// embedding model and no rate limit.
func Serve(t testing.TB, flags ...string) *Server {
	t.Helper()
	return Program{}.Serve(t, flags...)
}

// Serve is as the function [Serve].
func (p Program) Serve(t testing.TB, flags ...string) *Server {
	t.Helper()
	dir := t.TempDir()
	s := &Server{
		Client:  Client{t: t, URL: "http://127.0.0.1:0"},
		Data:    filepath.Join(dir, "data"),
		Program: p,
		flags:   flags,
		logPath: filepath.Join(dir, "log"),
	}
	t.Cleanup(func() {
		s.Kill()
		if log := s.log(); t.Failed() && log != "" {
			t.Logf("the log of %s ends:\n%s", s.URL, log[max(0, len(log)-3000):])
		}
	})
	s.Start()
	return s
}

// SharedStorage returns the flags that make servers one new, empty service on PostgreSQL and S3. It
// skips t if there are none to use.
func SharedStorage(t testing.TB) []string {
	t.Helper()
	return []string{"--database-url", storetest.Postgres(t).URL, "--blob-url", storetest.S3(t)}
}

// Start starts a server that has stopped, on the same port and folder. Any flags override its own.
func (s *Server) Start(flags ...string) {
	s.t.Helper()
	log, err := os.OpenFile(s.logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	Check(s.t, err)
	defer log.Close()

	defaults := []string{"serve", "--addr", s.addr(), "--data", s.Data, "--model", "none", "--rate-limit", "0"}
	cmd := command(context.Background(), s.t, slices.Concat(defaults, s.flags, flags)...)
	cmd.Path, cmd.Env, cmd.Stderr = cmp.Or(s.Binary, cmd.Path), append(cmd.Env, s.Env...), log
	stdout, err := cmd.StdoutPipe()
	Check(s.t, err)
	Check(s.t, cmd.Start())
	s.cmd = cmd

	line, _ := bufio.NewReader(stdout).ReadString('\n')
	url, serving := strings.CutPrefix(strings.TrimSpace(line), "Serving on ")
	if !serving {
		s.t.Fatalf("the server did not start: %s", s.log())
	}
	if url != s.URL { // only at first, before there are clients to race with
		s.URL = url
	}
}

// PID is the id of the server's process.
func (s *Server) PID() int { return s.cmd.Process.Pid }

func (s *Server) addr() string { return strings.TrimPrefix(s.URL, "http://") }

// Kill ends the server as kill -9 does.
func (s *Server) Kill() { s.signal(os.Kill) }

// Stop sends SIGTERM, and returns the exit code.
func (s *Server) Stop() int { return s.signal(syscall.SIGTERM) }

func (s *Server) signal(sig os.Signal) (exitCode int) {
	if s.cmd == nil {
		return -1
	}
	_ = s.cmd.Process.Signal(sig) // it may have ended already
	_ = s.cmd.Wait()
	return s.cmd.ProcessState.ExitCode()
}

// log returns all that the server has logged, over all its starts.
func (s *Server) log() string {
	log, _ := os.ReadFile(s.logPath)
	return string(log)
}
